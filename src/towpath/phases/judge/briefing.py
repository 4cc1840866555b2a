"""What reviewers and skeptics are shown."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from towpath import prompts
from towpath.evidence.drafts import DEFERRAL, signals
from towpath.model.evidence import JudgeEdit
from towpath.model.results import Finding
from towpath.model.rulings import ProofSoFar, ReviewCase
from towpath.phases.judge.change import Change
from towpath.phases.judge.proof import Trial
from towpath.phases.judges import REVIEW

LONGEST_DIFF = 200_000
MOST_SIGNALS = 30


def for_reviewer(
    key: str, change: Change, lens: str, proof: Trial | None, edits: Sequence[JudgeEdit], cut_off: bool
) -> str:
    case = ReviewCase(
        lens=lens,
        proof=ProofSoFar(proof.grade, proof.note) if proof else None,
        cut_off=cut_off,
        outside=tuple(change.outside),
        touched=tuple(change.judge_edits),
        put_off=tuple(_put_off(change)),
        edits=tuple(edits),
        **_shown(change),
        **_earlier(change),
    )
    return REVIEW.brief(change.run, key, case)


def for_skeptic(change: Change, findings: str) -> str:
    return prompts.render("skeptic", findings=findings, **_shown(change))


def listed(findings: Iterable[Finding]) -> str:
    return "\n".join(
        f"{number}. {finding.place} {finding.kind}: {finding.title} {finding.detail}".rstrip()
        for number, finding in enumerate(findings, 1)
    )


def _shown(change: Change) -> dict[str, Any]:
    progress = change.run.state.tasks[change.task.id]
    notes = (*progress.attempt.settled, *progress.notes) if progress.attempt else ()
    diff, left_out = within_bounds(change.diff)
    return {
        "task": change.task,
        "notes": notes,
        "base": change.patch.base,
        "diff": diff,
        "left_out": left_out,
    }


def _put_off(change: Change) -> list[str]:
    """Of what the coder said, the reviewer sees only what tells against the work."""
    reply = change.run.state.tasks[change.task.id].reply
    sentences = re.split(r"(?<=[.!?])\s+|\n", reply.summary if reply else "")
    said = [f"the coder's summary: {sentence[:300]}" for sentence in sentences if DEFERRAL.search(sentence)]
    return [*said, *signals(within_bounds(change.diff)[0])][:MOST_SIGNALS]


def _earlier(change: Change) -> dict[str, Any]:
    """The last review's findings, and what the coder has changed since, without what others landed."""
    last = change.run.state.tasks[change.task.id].evidence
    findings = [each.finding for each in last.remarks if each.standing != "refuted"] if last else []
    if not last or not findings:
        return {"earlier": ""}
    then = change.repo.merge(last.patch.base, change.patch.base, last.patch.commit).tree
    since, _ = within_bounds(change.repo.diff(then, change.patch.commit))
    return {"earlier": listed(findings), "since": since or "Nothing."}


def within_bounds(diff: str) -> tuple[str, list[str]]:
    """As many whole files as fit, smallest first, and the names of the rest."""
    parts = re.split(r"(?m)^(?=diff --git )", diff)
    room, left_out = LONGEST_DIFF, set()
    for part in sorted(parts, key=len):
        room -= len(part)
        if room < 0:
            left_out.add(part)
    names = [part.partition("\n")[0].rpartition(" b/")[2] for part in parts if part in left_out]
    return "".join(part for part in parts if part not in left_out), names
