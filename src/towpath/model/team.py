"""A team: its seats, and the messages that wait for them."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from towpath.model import Record
from towpath.model.evidence import Patch
from towpath.model.results import Question
from towpath.model.turns import Conversation

MANAGER, CODER, REVIEWER = BUILT_IN = ("manager", "coder", "reviewer")
OWNER, OURSELVES = "the owner", "Towpath"
"""Senders that no seat can be named after."""


class SeatResult(Record, frozen=True):
    summary: str = ""
    done: Annotated[bool, Meta(description="The manager's word that the goal is met on the branch.")] = False
    stop: Annotated[str, Meta(description="Your reason to give up, which a judge reads. Usually empty.")] = ""


class TeamEvent(Record, frozen=True, tag=True):
    pass


class SeatOpened(TeamEvent, frozen=True):
    seat: str
    role: str


class MessageSent(TeamEvent, frozen=True):
    key: str
    sender: str
    to: str
    """A role."""
    text: str
    task: str | None = None


class ReviewRequested(TeamEvent, frozen=True):
    key: str
    seat: str
    task: str
    held: str | None
    """The seat that held the reviewer's role when it was asked."""
    note: str = ""


class TaskAssigned(TeamEvent, frozen=True):
    task: str
    seat: str
    """The one that added it."""
    role: str


class QuestionPut(TeamEvent, frozen=True):
    """In the middle of a turn. It is also used where there is no team."""

    key: str
    """Its decision's."""
    role: str
    question: Question
    task: str | None = None


class TurnSeated(TeamEvent, frozen=True):
    """Recorded together with the turn's start."""

    turn: str
    seat: str
    task: str | None
    messages: tuple[str, ...] = ()


class RoleWoken(TeamEvent, frozen=True):
    """For a turn that has messages, and no task."""

    key: str
    role: str
    start: Patch
    """The commit that it holds, and its unsaved work on top."""


class RoleRested(TeamEvent, frozen=True):
    key: str
    role: str
    left: Patch
    result: SeatResult | None
    """None if the turn failed."""
    conversation: tuple[str, Conversation] | None = None


TeamingEvent = (
    SeatOpened
    | MessageSent
    | ReviewRequested
    | TaskAssigned
    | QuestionPut
    | TurnSeated
    | RoleWoken
    | RoleRested
)


@dataclass(slots=True)
class Seat:
    role: str
    last: TurnSeated | None = None


@dataclass(slots=True)
class Team:
    seats: dict[str, Seat] = field(default_factory=dict)
    messages: dict[str, MessageSent] = field(default_factory=dict)
    handed: dict[str, str] = field(default_factory=dict)
    """The last turn to be given each message."""
    requests: dict[str, ReviewRequested] = field(default_factory=dict)
    builders: dict[str, str] = field(default_factory=dict)
    """The role that builds each task."""
    questions: dict[str, QuestionPut] = field(default_factory=dict)
    awake: dict[str, RoleWoken] = field(default_factory=dict)
    rested: dict[str, RoleRested] = field(default_factory=dict)
    wakings: int = 0

    def apply(self, event: TeamEvent) -> None:
        match event:
            case SeatOpened():
                self.seats[event.seat] = Seat(event.role)
            case MessageSent():
                self.messages[event.key] = event
            case ReviewRequested():
                self.requests[event.key] = event
            case TaskAssigned():
                self.builders[event.task] = event.role
            case QuestionPut():
                self.questions[event.key] = event
            case TurnSeated():
                self.seats[event.seat].last = event
                self.handed |= dict.fromkeys(event.messages, event.turn)
            case RoleWoken():
                self.awake[event.role] = event
                self.wakings += 1
            case RoleRested():
                del self.awake[event.role]
                self.rested[event.role] = event

    def holders(self, role: str) -> list[str]:
        return [name for name, seat in self.seats.items() if seat.role == role]

    def new_seat(self, role: str) -> SeatOpened:
        return SeatOpened(f"{role}-{len(self.holders(role)) + 1}", role)
