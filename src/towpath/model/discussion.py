"""Questions about a run, their answers, and the changes that those call for."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Record
from towpath.model.audit import Cited, Quotation
from towpath.model.errors import BadInput

DOCUMENT = "discussion"
TURNS = "discuss/"
"""How the keys of its turns begin."""
HOLD = "towpath ask"
"""The name under which money is held for the question in hand."""


class Request(Record, frozen=True):
    phase: Literal["define", "research", "decide", "roadmap", "plan", "build", "final_review"]
    title: Annotated[str, Meta(description="One imperative line.")]
    brief: Annotated[str, Meta(description="What to change, and how to tell that it is done.")]

    def __str__(self) -> str:
        return f"{self.title}\n{self.brief}"


class Advice(Record, frozen=True):
    answer: str
    citations: tuple[Quotation, ...] = ()
    unknown: Annotated[bool, Meta(description="True if neither the record nor the code tells.")] = False
    change: Annotated[Request | None, Meta(description="Only if the work should change.")] = None


class Response(Record, frozen=True):
    act: bool
    reason: str


class DiscussionEvent(Record, frozen=True, tag=True):
    pass


class Discussed(DiscussionEvent, frozen=True):
    id: str
    thread: str
    """The id of its first question."""
    question: str
    answer: str
    commit: str
    citations: tuple[Cited, ...] = ()
    change: Request | None = None


class ChangeSettled(DiscussionEvent, frozen=True):
    id: str
    phase: str
    gate: str
    """The key of the result that it was weighed against."""
    response: Response


@dataclass(slots=True)
class Discussion:
    exchanges: dict[str, Discussed] = field(default_factory=dict)
    settled: dict[str, ChangeSettled] = field(default_factory=dict)

    def apply(self, event: DiscussionEvent) -> None:
        match event:
            case Discussed():
                self.exchanges[event.id] = event
            case ChangeSettled():
                self.settled[event.id] = event

    @property
    def pending(self) -> dict[str, Request]:
        unsettled = (each for each in self.exchanges.values() if each.id not in self.settled)
        return {each.id: each.change for each in unsettled if each.change}

    def thread_of(self, name: str) -> list[Discussed]:
        if name not in self.exchanges:
            raise BadInput("bad_question", f"The run has no question {name!r:.80}.", fix="towpath ask")
        return [each for each in self.exchanges.values() if each.thread == self.exchanges[name].thread]

    def standing(self, exchange: Discussed) -> Literal["pending", "taken up", "declined"] | None:
        if settled := self.settled.get(exchange.id):
            return "taken up" if settled.response.act else "declined"
        return "pending" if exchange.change else None
