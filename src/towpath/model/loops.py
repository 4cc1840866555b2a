"""A goal loop's terms and rounds, and the drafts that hold a loop or a team."""

from dataclasses import dataclass, field
from typing import Literal

from towpath.model import Record, digest

ROUND = "round-"
"""How the ids of a loop's tasks begin."""
MOST_HOLDS = 3


class Until(Record, frozen=True):
    """All of it has to hold. It is part of a run's first event, and nothing restates it."""

    commands: tuple[str, ...]
    sentences: tuple[str, ...]
    seconds: float

    def __str__(self) -> str:
        return "; ".join([*(f"$ {command}" for command in self.commands), *self.sentences])


class Draft(Record, frozen=True):
    path: str
    kind: Literal["document", "script"]
    content: str
    """A digest, since a deferral covers what the owner could have read and no more."""


class LoopEvent(Record, frozen=True, tag=True):
    pass


class Measured(LoopEvent, frozen=True):
    """How one tree stands against the condition."""

    tree: str
    met: bool
    by: Literal["command", "judge", "nobody"]
    summary: str
    detail: str = ""
    mark: str = ""
    """The same for two trees if one came no nearer than the other."""


class RoundBegun(LoopEvent, frozen=True):
    id: str
    tree: str
    mark: str
    generation: int
    """The owner's `resume` of a failed loop starts its counts again."""


class StopRuled(LoopEvent, frozen=True):
    key: str
    verdict: Literal["no_stop", "blocker", "excuse"]
    reason: str


class DeadlineMoved(LoopEvent, frozen=True):
    to: float


class DraftsSeen(LoopEvent, frozen=True):
    """Those that are not built, deferred or not."""

    drafts: tuple[Draft, ...]


class RunHeld(LoopEvent, frozen=True):
    occasion: str
    drafts: tuple[Draft, ...]
    number: int
    generation: int


def list_id(drafts: tuple[Draft, ...]) -> str:
    return digest(drafts)[:8]


@dataclass(slots=True)
class Loop:
    measured: Measured | None = None
    rulings: dict[str, Measured] = field(default_factory=dict)
    """The completion judge's, by tree."""
    rounds: list[RoundBegun] = field(default_factory=list)
    stops: dict[str, StopRuled] = field(default_factory=dict)
    moved_to: float | None = None
    drafts: tuple[Draft, ...] = ()
    holds: dict[str, RunHeld] = field(default_factory=dict)

    def apply(self, event: LoopEvent) -> None:
        match event:
            case Measured():
                self.measured = event
                if event.by == "judge":
                    self.rulings[event.tree] = event
            case RoundBegun():
                self.rounds.append(event)
            case StopRuled():
                self.stops[event.key] = event
            case DeadlineMoved():
                self.moved_to = event.to
            case DraftsSeen():
                self.drafts = event.drafts
            case RunHeld():
                self.holds[event.occasion] = event


LoopingEvent = Measured | RoundBegun | StopRuled | DeadlineMoved | DraftsSeen | RunHeld
