"""Hold the docs against the code. Only a run that does nothing else waits for rulings."""

from contextlib import suppress

from towpath.engine.decisions import Waiting, decide
from towpath.engine.run import Run
from towpath.model.audit import Drift, DriftRuled, Ruling
from towpath.model.decisions import Decision
from towpath.model.errors import Failed
from towpath.phases.audit.fixes import confirm_fixes, queued_fixes
from towpath.phases.audit.register import drift_of
from towpath.phases.audit.survey import survey
from towpath.views import counted

__all__ = ["audit_alone", "audit_docs", "confirm_fixes", "queued_fixes"]

FILES_IN_A_BUILD = 30
RULINGS: dict[str, Ruling] = {"a": "fix-doc", "b": "fix-code", "c": "accept-drift"}


async def audit_docs(run: Run, commit: str) -> None:
    """It opens no decision, since an open one would hold the build."""
    report = await survey(run, commit, FILES_IN_A_BUILD)
    if unruled := _unruled(run):
        claims = counted(len(unruled), "claim")
        run.note(f"The code does not bear out {claims} in the docs. `towpath audit` asks for your rulings.")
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
        message = (
            f"{counted(len(report.missed), 'file')} went unaudited. {next(iter(report.missed.values()))}"
        )
        raise Failed("audit_incomplete", message, fix=f"towpath resume {run.id}")


def _unruled(run: Run) -> list[Drift]:
    return [each for each in drift_of(run.project).values() if each.standing == "unruled"]


def _key(drift: Drift) -> str:
    return f"audit/{drift.id}"


def _rule(run: Run, drift: Drift) -> None:
    claim = drift.claim
    decision = Decision(
        key=_key(drift),
        phase="audit",
        question=f'{drift.path} says "{claim.quote}", which is {claim.verdict}. What should give way?',
        options=dict(RULINGS),
        recommended=next((letter for letter, name in RULINGS.items() if name == claim.recommended), "a"),
        reason=claim.why,
        document="\n".join(f"{each.path}: {each.quote}" for each in claim.evidence),
    )
    answer = decide(run.ledger, decision)
    if answer.option is None:
        number = next(a.id for a in run.state.decisions.values() if a.decision.key == decision.key)
        fix = f"towpath answer --revoke {number}{decision.recommended} --run {run.id}"
        raise Failed("ruling_unclear", f"{number} was answered in words, with no ruling.", fix=fix)
    ruled = DriftRuled(drift.id, RULINGS[answer.option], answer.by, answer.note)
    if ruled != drift.ruled:
        run.project.record(ruled)
