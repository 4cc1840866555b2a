"""One review of one head: our own checks first, then the reviewers, side by side."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeVar

from towpath import prompts
from towpath.engine.run import Run, together
from towpath.engine.turns import Role, Turn
from towpath.model import digest
from towpath.model.audit import Quotation
from towpath.model.final_review import Assessment, Assessments, HeadReviewed, Remedy, Result, RiskAssessment
from towpath.model.plan import Criterion, Risk
from towpath.phases.final_review.evidence import Proofs, Walk, proofs_of, walk
from towpath.phases.gates import consult, refusal
from towpath.phases.quoting import Sources

T = TypeVar("T")

FINAL_REVIEWER = Role("final_reviewer", Assessments)
RISK_REVIEWER = Role("risk_reviewer", RiskAssessment)


async def hear(run: Run, key: str) -> HeadReviewed:
    hearing, agenda = Hearing(run, key), run.state.final.agenda
    found = await together(hearing.criteria(), *map(hearing.risk, agenda.risks))
    return HeadReviewed(key, agenda.name, hearing.head, tuple(each for some in found for each in some))


class Hearing:
    def __init__(self, run: Run, key: str) -> None:
        self.run, self.agenda, self.head = run, run.state.final.agenda, run.state.tip
        self.key = f"final/{digest(key, run.repo.tree_of(self.head))}"
        self.sources = Sources(run.repo, self.head)

    async def criteria(self) -> list[Result]:
        proofs = await together(*(proofs_of(self.run, criterion) for criterion in self.agenda.criteria))
        settled = {each.criterion.id: each.settled(thorough=self.agenda.thorough) for each in proofs}
        unsettled = {each.criterion.id: each for each in proofs if not settled[each.criterion.id]}
        judged = await self._judge(unsettled) if unsettled else {}
        return [result or judged[name] for name, result in settled.items()]

    async def risk(self, risk: Risk) -> list[Result]:
        turn = self._turn(f"risk/{digest(risk)}", RISK_REVIEWER, risk=risk)
        gated = turn.gated(lambda given: refusal(self._unsound(risk.id, given, has_evidence=False)))
        given = await consult(self.run, "final_review", gated)
        cited, patch = self._cited(given.citations), given.patch if given.outcome == "fail" else None
        return [
            Result(
                "risk", risk.id, risk.text, given.outcome, given.why, cited, (), patch, self._repo(risk.tasks)
            )
        ]

    async def _judge(self, proofs: dict[str, Proofs], refused: Sequence[str] = ()) -> dict[str, Result]:
        """A walkthrough that does not bear the reviewer out earns one corrective turn."""
        turn = self._turn(f"criteria/{len(refused)}", FINAL_REVIEWER, proofs=proofs.values(), refused=refused)
        gated = turn.gated(lambda given: refusal(self._faults(given, proofs)))
        given = (await consult(self.run, "final_review", gated)).criteria
        walks = await together(*(walk(self.run, self.head, each) for each in given))
        results = {a.id: self._result(proofs[a.id], a, w) for a, w in zip(given, walks, strict=True)}
        failed = {a.id: f"{a.id}: {w.fault}" for a, w in zip(given, walks, strict=True) if w.fault}
        if failed and not refused:
            results |= await self._judge({name: proofs[name] for name in failed}, list(failed.values()))
        return results

    def _turn(self, name: str, role: Role[T], **values: object) -> Turn[T]:
        state = self.run.state
        closed = state.program.closed_tasks
        tasks = [its.task for its in state.tasks.values() if its.status == "landed" and its.id not in closed]
        notes = list(filter(None, state.final.repeats))
        values |= {"base": state.started.base, "tasks": tasks, "agenda": self.agenda, "notes": notes}
        return Turn(f"{self.key}/{name}", role, partial(prompts.render, role.name, **values), self.head)

    def _faults(self, given: Assessments, proofs: dict[str, Proofs]) -> Iterator[str]:
        if sorted(each.id for each in given.criteria) != sorted(proofs):
            yield f"Give one outcome for each of these, and no other: {', '.join(proofs)}."
            return
        for each in given.criteria:
            surface = proofs[each.id].criterion.surface
            if each.outcome == "met" and surface and not each.walkthrough:
                yield f"{each.id} is observed at {surface}, so it needs a walkthrough there, and not tests."
            if not all(move.command.strip() and move.shows.strip() for move in each.walkthrough):
                yield f"Each step of {each.id}'s walkthrough needs a command, and words that it shows."
            has_evidence = bool(each.walkthrough) or proofs[each.id].are_enough
            yield from self._unsound(each.id, each, has_evidence=has_evidence)
        for planned in self.agenda.walkthroughs:
            here = [each for each in given.criteria if proofs[each.id].criterion.surface == planned.surface]
            left_out = [state for state in planned.states if not any(state in each.states for each in here)]
            if here and left_out and all(each.outcome == "met" for each in here):
                yield (
                    f"The walkthrough of {planned.surface} leaves out these states: {', '.join(left_out)}. "
                    "Give each a step, or its reason in `unwalked`."
                )

    def _unsound(self, name: str, given: Assessment | RiskAssessment, *, has_evidence: bool) -> Iterator[str]:
        yield from self.sources.faults(given.citations)
        if not given.why.strip():
            yield f"{name} has no reason."
        if given.outcome in ("met", "pass") and not (has_evidence or given.citations):
            yield f"{name} is said to hold, with no evidence."
        if given.outcome in ("not-met", "fail") and not _is_whole(given.patch):
            yield f"{name} does not hold, so it needs a patch, with a title and a brief."

    def _result(self, proofs: Proofs, given: Assessment, walked: Walk) -> Result:
        criterion: Criterion = proofs.criterion
        outcome, why = given.outcome, given.why
        if walked.fault:
            outcome, why = "unverifiable", f"The reviewer says that it is met, but {walked.fault}"
        unwalked = (f"The {each.state} state was not walked: {each.why:.300}" for each in given.unwalked)
        evidence = (*walked.seen, *unwalked, *self._cited(given.citations), *proofs.evidence)
        patch = given.patch if outcome == "not-met" else None
        receipts, repo = (*walked.receipts, *proofs.receipts), self._repo([task.id for task in proofs.owners])
        return Result(
            "criterion", criterion.id, criterion.text, outcome, why, evidence, receipts, patch, repo
        )

    def _cited(self, citations: Sequence[Quotation]) -> tuple[str, ...]:
        return tuple(f"{c.path}:{self.sources.line(c.path, c.quote)}: {c.quote:.200}" for c in citations)

    def _repo(self, tasks: Sequence[str]) -> str | None:
        known = self.run.state.tasks
        return next((known[name].task.repo for name in tasks if name in known), None)


def _is_whole(patch: Remedy | None) -> bool:
    texts = (patch.title, patch.brief, patch.verify or "none") if patch else ("",)
    return all(text.strip() and "\0" not in text for text in texts)
