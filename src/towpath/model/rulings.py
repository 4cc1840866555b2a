"""All that the reviewer and each of the three judges is shown, and what a judge hands back."""

from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Record, Written
from towpath.model.actions import Course
from towpath.model.evidence import JudgeEdit, Proof
from towpath.model.plan import Task


class ProofSoFar(Written, frozen=True):
    grade: Proof
    note: str = ""


class ReviewCase(Written, frozen=True):
    task: Task
    base: str = ""
    diff: str = ""
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    lens: str = "whole"
    proof: ProofSoFar | None = None
    cut_off: bool = False
    outside: tuple[str, ...] = ()
    touched: tuple[str, ...] = ()
    put_off: tuple[str, ...] = ()
    edits: tuple[JudgeEdit, ...] = ()
    earlier: str = ""
    since: str = ""


class CompletionCase(Written, frozen=True):
    goal: str
    conditions: tuple[str, ...]
    checks: tuple[str, ...] = ()
    """What we ran on this tree, and how each ended."""
    diff: str = ""
    left_out: tuple[str, ...] = ()
    earlier: str = ""
    """Why the last ruling was "not met"."""


class CompletionRuling(Record, frozen=True):
    met: bool
    reason: Annotated[str, Meta(description="What you saw, with paths; if not met, all that is missing.")]
    nearer: Annotated[bool, Meta(description="False if it is no nearer than at the last ruling.")] = True


class StopCase(Written, frozen=True):
    goal: str
    words: str
    work_left: str
    time_left: str = "no deadline"


class StopRuling(Record, frozen=True):
    verdict: Literal["no_stop", "blocker", "excuse"]
    reason: Annotated[str, Meta(description="The blocker, or else what the agent can do next.")]


class ActionCase(Written, frozen=True):
    """No word of it comes from an agent."""

    goal: str
    name: str
    description: str
    nature: str
    role: str
    sizes: dict[str, int] = {}
    """The length of each argument."""
    earlier: int = 0
    """How often the run has asked for this action before."""


class ActionRuling(Record, frozen=True):
    verdict: Course
    reason: str
