"""Where a job executes. A runner starts, attaches to and stops a job by its key."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from towpath.model.config import Command
from towpath.model.jobs import CheckJob, CheckOutput, ToolAnswer, ToolCall, TurnJob, TurnOutput
from towpath.model.turns import Usage

Watcher = Callable[[str, Usage], bool]
"""Told what a turn is doing and has used, in dollars too if it cannot stop itself. May it go on?"""
Desk = Callable[[ToolCall], Awaitable[ToolAnswer]]
"""Answers one turn's tool calls. A call may be put more than once, and all come before the turn's output."""


class Runner(Protocol):
    environment: str
    """Names all that a check depends on, besides its tree and its commands."""

    async def turn(self, job: TurnJob, watch: Watcher, desk: Desk) -> TurnOutput:
        """Run it, or attach to it if it was started before. It never starts twice."""

    async def check(self, job: CheckJob) -> CheckOutput: ...

    async def commands_of(self, commit: str) -> dict[str, Command]:
        """The commands that a commit's files call for."""

    def stop(self, key: str) -> None:
        """Have the job end soon. Its output still comes, with the work so far."""

    def forget(self, key: str) -> None:
        """Its output is on the record, so all that it holds may be reused."""

    async def sweep(self, keep: Callable[[str], bool]) -> None:
        """End and forget every job but those to keep."""
