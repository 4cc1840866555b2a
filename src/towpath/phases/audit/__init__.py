"""Hold the docs against the code. Only a run that does nothing else waits for rulings."""

from contextlib import suppress

from towpath.engine.decisions import Waiting, decide
from towpath.engine.run import Run
from towpath.model.audit import Drift, DriftRuled, Ruling
from towpath.model.decisions import Decision
from towpath.model.errors import Failed
from towpath.phases.audit.fixes import confirm_fixes, queued_fixes
from towpath.phases.audit.register import drift_of
from towpath.phases.audit.shelf import ARCHIVES, DECISIONS
from towpath.phases.audit.survey import survey
from towpath.views import counted, one_line

__all__ = ["audit_alone", "audit_docs", "confirm_fixes", "queued_fixes"]

FILES_IN_A_BUILD = 30
RULINGS: dict[str, Ruling] = {"a": "fix-doc", "b": "fix-code", "c": "accept-drift"}
LETTERS: dict[str | None, str] = {ruling: letter for letter, ruling in RULINGS.items()}


async def audit_docs(run: Run, commit: str) -> None:
    """It opens no decision, since an open one would hold the build."""
    report = await survey(run, commit, FILES_IN_A_BUILD)
    if any(each.standing == "unruled" for each in drift_of(run.project).values()):
        run.note("The code does not bear out all of the docs. `towpath audit` asks for your rulings.")
    if report.missed:
        run.note(f"The docs audit missed {counted(len(report.missed), 'file')}; `towpath audit` reads all.")


async def audit_alone(run: Run) -> None:
    report = await survey(run, run.state.started.base, None)
    asked = {asked.decision.key for asked in run.state.decisions.values()}
    for each in drift_of(run.project).values():
        if each.standing == "unruled" or _key(each) in asked:
            with suppress(Waiting):
                _rule(run, each)
    if run.state.open_decisions:
        raise Waiting
    if report.missed:
        missed, why = counted(len(report.missed), "file"), next(iter(report.missed.values()))
        raise Failed("audit_incomplete", f"{missed} went unaudited. {why}", fix=f"towpath resume {run.id}")


def _key(drift: Drift) -> str:
    return f"audit/{drift.id}"


def _rule(run: Run, drift: Drift) -> None:
    decision = _decision(drift)
    answer = decide(run.ledger, decision)
    letter, note = answer.option, answer.note
    if letter is None:
        named, _, note = note.partition(" ")
        letter = LETTERS.get(named.lower().rstrip(":,."))
    if letter is None or letter not in decision.options:
        number = next(a.id for a in run.state.decisions.values() if a.decision.key == decision.key)
        fix = f"towpath answer --revoke {number}{decision.recommended} --run {run.id}"
        raise Failed("ruling_unclear", f"{number} was answered in words, with no ruling.", fix=fix)
    ruled = DriftRuled(drift.id, RULINGS[letter], answer.by, note)
    if ruled != drift.ruled:
        run.project.record(ruled)


def _decision(drift: Drift) -> Decision:
    """Accepted drift is never raised again, so no policy accepts it. A recorded decision cannot be edited."""
    claim, is_fixed = drift.claim, drift.path == DECISIONS or drift.path.startswith(ARCHIVES)
    options = {letter: name for letter, name in RULINGS.items() if not (is_fixed and name == "fix-doc")}
    advised = LETTERS.get(claim.recommended, "a")
    recommended = advised if advised in options else LETTERS["accept-drift"]
    return Decision(
        key=_key(drift),
        phase="audit",
        question=f'{drift.path} says "{claim.quote}", which is {claim.verdict}. What should give way?',
        options=dict(options),
        recommended=recommended,
        reason=claim.why,
        reserved="deferral" if RULINGS[recommended] == "accept-drift" else None,
        document="\n".join(f"{each.path}: {one_line(each.quote)}" for each in claim.evidence),
    )
