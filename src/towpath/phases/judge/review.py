"""Several voices on one patch, and what their findings come to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from towpath import prompts
from towpath.engine.run import together
from towpath.engine.turns import Reply, Role, Turn, take
from towpath.model import digest
from towpath.model.evidence import JudgeEdit, Remark
from towpath.model.results import Doubts, Finding, Review
from towpath.phases.judge.change import Change
from towpath.phases.judge.proof import Trial

REVIEWER, SKEPTIC = Role("reviewer", Review), Role("skeptic", Doubts)
LENSES = {"none": (), "full": ("whole",), "deep": ("contract", "adversarial")}
BLOCKING = ("correctness", "security")
LONGEST_DIFF = 200_000


class Incomplete(Exception):
    """A task cannot go on, through no fault of its work."""


@dataclass(frozen=True)
class Reviews:
    reviewers: tuple[str, ...] = ()
    remarks: tuple[Remark, ...] = ()
    accepted: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Hearing:
    """One patch before its reviewers."""

    change: Change
    key: str
    attempt: int
    cut_off: bool = False

    async def hold(self, proof: Trial | None, edits: list[JudgeEdit]) -> Reviews:
        config, task = self.change.run.config, self.change.task
        voices: list[tuple[str, str | None]] = [(lens, None) for lens in LENSES[task.review]]
        if not voices:
            return Reviews()
        voices += [("whole", agent) for agent in config.review.panel]
        replies = await together(*(self._ask(lens, agent, proof, edits) for lens, agent in voices))

        remarks, reviewers, accepted = [], [], {edit.path for edit in edits}
        for (lens, on_panel), reply in zip(voices, replies, strict=True):
            voice = reply.agent + (" (panel)" if on_panel else "" if lens == "whole" else f" ({lens})")
            if reply.result is None and not on_panel:
                raise Incomplete(f"the review is incomplete. {reply.failure}")
            if reply.result is None:
                self.change.run.note(f"The panel lost {reply.agent}. {reply.failure}", task.id)
                continue
            reviewers.append(voice)
            remarks += [self._weigh(finding, voice, bool(on_panel)) for finding in reply.result.findings]
            accepted &= accepted if on_panel else set(reply.result.accepted)
        if task.review == "deep" and "skeptic" in config.roles:
            remarks = await self._doubt(remarks, edits)
        return Reviews(tuple(reviewers), tuple(remarks), frozenset(accepted))

    async def _ask(
        self, lens: str, agent: str | None, proof: Trial | None, edits: list[JudgeEdit]
    ) -> Reply[Review]:
        change = self.change

        def prompt() -> str:
            touched = sorted({*change.judge_files, *change.edited_tests})
            found = {"proof": proof, "edits": edits, "touched": touched, "outside": change.outside}
            return prompts.render(
                "reviewer", lens=lens, cut_off=self.cut_off, **found, **self._shown(), **self._earlier()
            )

        key = f"{self.key}/review/{digest(lens, agent, sorted(edit.path for edit in edits))}"
        turn = Turn(key, REVIEWER, prompt, change.patch.commit, change.task.id, self.attempt, agent)
        return await take(change.run, turn if agent else turn.gated(self._unsound))

    async def _doubt(self, remarks: list[Remark], edits: list[JudgeEdit]) -> list[Remark]:
        blocking = [remark for remark in remarks if remark.standing == "blocking"]
        if not blocking:
            return remarks
        change, findings = self.change, listed(remark.finding for remark in blocking)
        prompt = partial(prompts.render, "skeptic", findings=findings, **self._shown())
        key = f"{self.key}/skeptic/{digest(findings)}"
        reply = await take(
            change.run, Turn(key, SKEPTIC, prompt, change.patch.commit, change.task.id, self.attempt)
        )
        refuted = {
            blocking[doubt.finding - 1]: f"{doubt.why} ({doubt.path}:{doubt.line})"
            for doubt in (reply.result.refuted if reply.result else ())
            if 0 < doubt.finding <= len(blocking) and self._resolves(doubt.path, doubt.line)
        }
        return [Remark(r.finding, r.voice, "refuted", refuted[r]) if r in refuted else r for r in remarks]

    def _weigh(self, finding: Finding, voice: str, is_advice: bool) -> Remark:
        if is_advice:
            return Remark(finding, voice, "advisory")
        flaw = None if finding.kind in BLOCKING else self._flaw(finding)
        return Remark(
            finding, voice, "blocking" if flaw or finding.kind in BLOCKING else "carried", flaw or ""
        )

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

    def _shown(self) -> dict[str, Any]:
        change, state = self.change, self.change.run.state
        diff, left_out = _within_bounds(change.diff)
        attempt = state.tasks[change.task.id].attempt
        notes = (*attempt.settled, *state.tasks[change.task.id].notes) if attempt else ()
        return {
            "task": change.task,
            "notes": notes,
            "base": change.patch.base,
            "diff": diff,
            "left_out": left_out,
        }

    def _earlier(self) -> dict[str, str]:
        change = self.change
        last = change.run.state.tasks[change.task.id].evidence
        findings = (
            [remark.finding for remark in last.remarks if remark.standing == "blocking"] if last else []
        )
        if not last or not findings:
            return {"earlier": ""}
        then = change.repo.merge(last.patch.base, change.patch.base, last.patch.commit).tree
        since, _ = _within_bounds(change.repo.diff(then, change.patch.commit))
        return {"earlier": listed(findings), "since": since or "Nothing."}


def listed(findings: Iterable[Finding]) -> str:
    return "\n".join(
        f"{number}. {finding.place} {finding.kind}: {finding.title} {finding.detail}".rstrip()
        for number, finding in enumerate(findings, 1)
    )


def _within_bounds(diff: str) -> tuple[str, list[str]]:
    """As many whole files as fit, smallest first, and the names of the rest."""
    parts = re.split(r"(?m)^(?=diff --git )", diff)
    room, left_out = LONGEST_DIFF, set()
    for part in sorted(parts, key=len):
        room -= len(part)
        if room < 0:
            left_out.add(part)
    names = [part.partition("\n")[0].rpartition(" b/")[2] for part in parts if part in left_out]
    return "".join(part for part in parts if part not in left_out), names
