"""What a tool is made of."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import msgspec

from towpath.engine.mail import question_of
from towpath.engine.run import Run
from towpath.model import digest
from towpath.model.jobs import ToolAnswer, ToolSpec, TurnJob

A = TypeVar("A")


@dataclass(frozen=True)
class Caller:
    """One turn. Who it is comes from the job that we wrote, never from a call."""

    run: Run
    job: TurnJob
    errands: dict[str, asyncio.Task[ToolAnswer]] = field(default_factory=dict)
    """What goes on between its calls. They end with the turn."""

    @property
    def seat(self) -> str:
        return self.job.seat or ""

    @property
    def role(self) -> str:
        """The role that it holds in a team, which for a task's coder may be one of the owner's."""
        seat = self.run.state.team.seats.get(self.seat)
        return seat.role if seat else self.job.role

    @property
    def builds(self) -> str | None:
        return self.job.task if self.job.role == "coder" else None


@dataclass(frozen=True)
class Call(Generic[A]):
    by: Caller
    given: A
    commit: str
    """The caller's files as they are now, for a tool that sees work."""

    @property
    def key(self) -> str:
        """The same for a repeat, even by a later try at the turn."""
        return digest(question_of(self.by.job.key), type(self.given).__name__, self.given)


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    is_for: Callable[[Caller], object]
    handle: Callable[[Call[A]], Awaitable[ToolAnswer]]
    """It waits for nobody, does no harm if repeated, and refuses by raising a `TowpathError`."""
    sees_work: bool = False
    details: Callable[[Caller], str] = lambda _: ""
    """What the description has to say of this run."""

    def spec(self, caller: Caller) -> ToolSpec:
        schema: dict[str, Any] = msgspec.json.schema(self.arguments)
        parts = schema.pop("$defs")
        schema = parts.pop(self.arguments.__name__) | ({"$defs": parts} if parts else {})
        return ToolSpec(
            self.name, f"{self.description} {self.details(caller)}".strip(), schema, self.sees_work
        )
