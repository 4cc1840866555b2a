"""Several voices on one piece of work: a deep review, a panel, or a lens of a plan review.

They speak side by side, and none hears another. Each caller reconciles what they say by its own rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from towpath.engine.run import Halt, Run, together
from towpath.engine.turns import Turn, take

T = TypeVar("T")


class Unheard(Exception):
    """A voice that was needed gave nothing, and silence is never a pass."""


@dataclass(frozen=True)
class Said(Generic[T]):
    agent: str
    result: T | None
    """One that failed its gate twice is kept, so that no finding is dropped."""
    lost: str
    """With no result, why."""


async def hear(run: Run, needed: Sequence[Turn[T]], spare: Sequence[Turn[T]]) -> list[Said[T]]:
    """In that order. Nothing that befalls a spare voice stops the run."""
    said = await together(*(_ask(run, turn) for turn in needed), *(_ask_spare(run, turn) for turn in spare))
    for each in said[: len(needed)]:
        if each.result is None:
            raise Unheard(each.lost)
    return said


async def _ask(run: Run, turn: Turn[T]) -> Said[T]:
    reply = await take(run, turn)
    return Said(reply.agent, reply.result, f"{reply.failure}" if reply.result is None else "")


async def _ask_spare(run: Run, turn: Turn[T]) -> Said[T]:
    try:
        return await _ask(run, turn)
    except Halt as halt:
        if halt.problem.code != "login_refused":
            raise
        return Said(turn.agent or run.config.agent_for(turn.role.name), None, halt.problem.message)
