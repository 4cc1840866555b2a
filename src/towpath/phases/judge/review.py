"""Several voices on one patch, and what their findings come to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from towpath.engine.turns import Role, Turn, take
from towpath.model import digest
from towpath.model.evidence import JudgeEdit, Remark
from towpath.model.results import Doubts, Finding, Review
from towpath.phases.judge.briefing import for_reviewer, for_skeptic, listed
from towpath.phases.judge.change import Change
from towpath.phases.judge.proof import Trial
from towpath.phases.judges import REVIEW
from towpath.phases.voices import Unheard, hear

REVIEWER, SKEPTIC = REVIEW.role, Role("skeptic", Doubts)
LENSES = {"none": (), "full": ("whole",), "deep": ("contract", "adversarial")}
BLOCKING = ("correctness", "security")


class Incomplete(Exception):
    """A task cannot go on, through no fault of its work."""


@dataclass(frozen=True)
class Reviews:
    reviewers: tuple[str, ...] = ()
    remarks: tuple[Remark, ...] = ()
    accepted: frozenset[str] = frozenset()

    @property
    def blocking(self) -> list[Remark]:
        return [remark for remark in self.remarks if remark.standing == "blocking"]


@dataclass(frozen=True)
class Voice:
    lens: str
    panelist: str | None = None
    """An agent whose findings are only advice."""

    def name(self, agent: str) -> str:
        if self.panelist:
            return f"{agent} (panel)"
        return agent if self.lens == "whole" else f"{agent} ({self.lens})"


@dataclass(frozen=True)
class Hearing:
    """One patch before its reviewers."""

    change: Change
    key: str
    attempt: int
    cut_off: bool = False

    async def hold(self, proof: Trial | None, edits: Sequence[JudgeEdit]) -> Reviews:
        """An edit is accepted only if every lens accepts it."""
        run, task = self.change.run, self.change.task
        if task.review == "none":
            return Reviews()
        lenses = list(map(Voice, LENSES[task.review]))
        panel = [Voice("whole", agent) for agent in run.config.review.panel]
        turns = ([self._turn(voice, proof, edits) for voice in voices] for voices in (lenses, panel))
        try:
            heard = await hear(run, *turns)
        except Unheard as lost:
            raise Incomplete(f"the review is incomplete. {lost}") from None

        reviewers, remarks, accepted = list[str](), list[Remark](), {edit.path for edit in edits}
        for voice, said in zip((*lenses, *panel), heard, strict=True):
            name, review = voice.name(said.agent), said.result
            if review is None:
                run.note(f"The panel lost {said.agent}. {said.lost}", task.id)
                continue
            reviewers.append(name)
            if voice.panelist:
                remarks += [Remark(finding, name, "advisory") for finding in review.findings]
            else:
                remarks += [self._weigh(finding, name) for finding in review.findings]
                accepted &= {path.removeprefix("./") for path in review.accepted}
        if task.review == "deep" and "skeptic" in run.config.roles:
            remarks = await self._doubt(remarks)
        return Reviews(tuple(reviewers), tuple(remarks), frozenset(accepted))

    def _turn(self, voice: Voice, proof: Trial | None, edits: Sequence[JudgeEdit]) -> Turn[Review]:
        change = self.change
        key = f"{self.key}/review/{digest(voice.lens, voice.panelist, sorted(edit.path for edit in edits))}"
        prompt = partial(for_reviewer, key, change, voice.lens, proof, edits, self.cut_off)
        turn = Turn(key, REVIEWER, prompt, change.patch.commit, change.task.id, self.attempt, voice.panelist)
        return turn if voice.panelist else turn.gated(self._unsound)

    async def _doubt(self, remarks: list[Remark]) -> list[Remark]:
        """A skeptic may refute a blocking finding, but only by citing a line that exists."""
        blocking = [remark for remark in remarks if remark.standing == "blocking"]
        if not blocking:
            return remarks
        change, findings = self.change, listed(remark.finding for remark in blocking)
        key, prompt = f"{self.key}/skeptic/{digest(findings)}", partial(for_skeptic, change, findings)
        turn = Turn(key, SKEPTIC, prompt, change.patch.commit, change.task.id, self.attempt)
        doubts = (await take(change.run, turn)).result
        refuted = {
            blocking[doubt.finding - 1]: f"{doubt.why} ({doubt.path}:{doubt.line})"
            for doubt in (doubts.refuted if doubts else ())
            if 0 < doubt.finding <= len(blocking) and self._resolves(doubt.path, doubt.line)
        }
        return [Remark(r.finding, r.voice, "refuted", refuted[r]) if r in refuted else r for r in remarks]

    def _weigh(self, finding: Finding, voice: str) -> Remark:
        if finding.kind in BLOCKING:
            return Remark(finding, voice, "blocking")
        flaw = self._flaw(finding)
        return Remark(finding, voice, "blocking", flaw) if flaw else Remark(finding, voice, "carried")

    def _flaw(self, finding: Finding) -> str | None:
        if finding.kind is None:
            return "it has no kind"
        return None if self._resolves(finding.path, finding.line) else "it cites no line that exists"

    def _unsound(self, review: Review) -> str | None:
        """Worth a corrective turn only if the change would otherwise land."""
        if any(finding.kind in BLOCKING for finding in review.findings):
            return None
        flaws = ((finding.title, self._flaw(finding)) for finding in review.findings)
        return " ".join(f'Of the finding "{title}", {flaw}.' for title, flaw in flaws if flaw) or None

    def _resolves(self, path: str | None, line: int | None) -> bool:
        content = self.change.after(path.removeprefix("./")) if path else None
        return content is not None and 0 < (line or 0) <= len(content.splitlines())
