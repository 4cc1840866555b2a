"""All that each of the three judges is shown, and what it hands back."""

from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Record
from towpath.model.actions import Course


class CompletionCase(Record, frozen=True):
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


class StopCase(Record, frozen=True):
    goal: str
    words: str
    work_left: str
    time_left: str = "no deadline"


class StopRuling(Record, frozen=True):
    verdict: Literal["no_stop", "blocker", "excuse"]
    reason: Annotated[str, Meta(description="The blocker, or else what the agent can do next.")]


class ActionCase(Record, frozen=True):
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
