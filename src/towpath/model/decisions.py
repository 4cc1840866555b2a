"""Anything that needs the owner, and what came of it."""

from typing import Literal

from towpath.model import Record
from towpath.model.config import Phase

Reservation = Literal["money", "irreversible", "consent", "outside action", "deferral", "direction"]

DEFAULT = "agent-default"
"""Who answered, when the policy took the recommendation."""


class Condition(Record, frozen=True):
    """One of the things that let a gate sign itself."""

    name: str
    value: str
    holds: bool


class Decision(Record, frozen=True):
    key: str
    phase: Phase
    question: str
    options: dict[str, str]
    recommended: str | None = None
    reason: str = ""
    reserved: Reservation | None = None
    """Why only the owner may answer."""
    task: str | None = None
    document: str = ""
    conditions: tuple[Condition, ...] = ()
    series: str | None = None
    """A new decision supersedes the earlier ones of its series, as a revised plan does."""
    free_text: str | None = None
    """The option that a reply in words alone stands for. With None, the words are the answer."""


class Answer(Record, frozen=True):
    by: str
    """`human`, `agent:ID`, `agent-default`, or `fact:ID` where an earlier answer settled it."""
    channel: str
    option: str | None = None
    note: str = ""

    @property
    def is_the_owners(self) -> bool:
        return self.by == "human" or self.by.startswith("fact:")

    def words(self, decision: Decision) -> str:
        chosen = decision.options.get(self.option or "", "")
        return ": ".join(filter(None, (chosen, self.note)))


class Fact(Record, frozen=True):
    """An answer of the owner's that outlives its run."""

    question: str
    answer: str
    run: str
    decision: str
    reserved: bool = False
    """Later agents hear of it, but it settles nothing: a consent is for its own run."""
