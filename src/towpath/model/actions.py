"""What agents may ask us to do outside the sandbox, and what came of each request."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Record, Written

Course = Literal["proceed", "ask", "refuse"]
"""From the most lenient to the strictest."""
Reach = Literal["one", "many", "all"]
Outcome = Literal["done", "failed", "refused", "unknown"]


class Action(Written, frozen=True):
    command: tuple[str, ...]
    """A word that is exactly `{name}` stands for that argument."""
    description: str = ""
    arguments: dict[str, str | tuple[str, ...]] = {}
    """For each, what it means, or else the values that it may have."""
    writes: bool = True
    reversible: bool = False
    reach: Reach = "many"
    policy: Course | None = None
    seconds: Annotated[float, Meta(gt=0, le=86_400)] = 600

    @property
    def course(self) -> Course:
        if self.policy:
            return self.policy
        if not self.writes or (self.reversible and self.reach == "one"):
            return "proceed"
        return "refuse" if not self.reversible and self.reach == "all" else "ask"

    @property
    def nature(self) -> str:
        undoing = "can be undone" if self.reversible else "cannot be undone"
        touched = {"one": "one thing", "many": "many things", "all": "everything of its kind"}[self.reach]
        return f"writes, {undoing}, and touches {touched}" if self.writes else f"only reads {touched}"

    def argv(self, arguments: dict[str, str]) -> list[str]:
        values = {f"{{{name}}}": value for name, value in arguments.items()}
        return [values.get(word, word) for word in self.command]


class ActionEvent(Record, frozen=True, tag=True):
    id: str


class ActionRequested(ActionEvent, frozen=True):
    """All that an approval is bound to."""

    name: str
    action: Action
    arguments: dict[str, str]
    commit: str
    role: str
    again: str | None = None
    """The earlier request that it repeats on purpose."""


class ActionStarted(ActionEvent, frozen=True):
    """Recorded before the command starts. It uses up whatever allowed it."""

    allowed_by: str


class ActionEnded(ActionEvent, frozen=True):
    outcome: Outcome
    detail: str


@dataclass(slots=True)
class Errand:
    request: ActionRequested
    starts: int = 0
    ended: ActionEnded | None = None

    @property
    def id(self) -> str:
        return self.request.id

    @property
    def key(self) -> str:
        """Of the decision that would allow its next start."""
        return f"action/{self.id}/{self.starts}"


class Errands(dict[str, Errand]):
    def apply(self, event: ActionEvent) -> None:
        match event:
            case ActionRequested():
                self[event.id] = Errand(event)
            case ActionStarted():
                self[event.id].starts += 1
                self[event.id].ended = None
            case ActionEnded():
                self[event.id].ended = event


ActingEvent = ActionRequested | ActionStarted | ActionEnded
