"""What the turns of a run have reserved and spent."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from towpath.model.events import TurnEnded, TurnStarted
from towpath.model.paid import PAID
from towpath.model.turns import Usage


@dataclass(slots=True)
class Tally:
    """Dollars cover the priced turns alone."""

    turns: int = 0
    unpriced: int = 0
    usd: float = 0
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    @classmethod
    def of(cls, usages: Iterable[Usage]) -> "Tally":
        tally = cls()
        for usage in usages:
            tally.add(usage)
        return tally

    def add(self, usage: Usage) -> None:
        self.turns += 1
        self.unpriced += usage.usd is None
        self.usd += usage.usd or 0
        self.input += usage.input
        self.output += usage.output
        self.cache_write += usage.cache_write
        self.cache_read += usage.cache_read

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_write + self.cache_read

    @property
    def cache_share(self) -> float | None:
        """The part of what the models read that came from their cache."""
        read = self.tokens - self.output
        return self.cache_read / read if read else None

    @property
    def is_unpriced(self) -> bool:
        """No figure can be given, since zero would be false."""
        return bool(self.unpriced) and not self.usd

    def __str__(self) -> str:
        if self.is_unpriced:
            return "unpriced"
        return f"${self.usd:.2f}" + (f" + {self.unpriced} unpriced" if self.unpriced else "")


@dataclass(slots=True)
class Accounts:
    started: dict[str, TurnStarted] = field(default_factory=dict)
    ended: dict[str, TurnEnded] = field(default_factory=dict)
    reserved: dict[str, float] = field(default_factory=dict)
    """The slice of each turn that is still open."""
    held: dict[str, float] = field(default_factory=dict)
    """The quote of each paid check that has not begun."""
    spent: Tally = field(default_factory=Tally)
    by_task: dict[str | None, Tally] = field(default_factory=lambda: defaultdict(Tally))
    cheapest: dict[tuple[str, str], float] = field(default_factory=dict)
    """The least that a whole turn has cost, by role and agent."""
    outgrown: dict[tuple[str, str | None], float] = field(default_factory=dict)
    """What a turn had cost when it last ran out of its slice, by role and task."""

    def open(self, turn: TurnStarted) -> None:
        self.started[turn.key] = turn
        self.reserved[turn.key] = turn.usd
        if turn.role == PAID:
            self.held.pop(turn.agent.removeprefix(f"{PAID}:"), None)

    def settle(self, turn: TurnEnded) -> None:
        self.ended[turn.key] = turn
        del self.reserved[turn.key]
        self.spent.add(turn.report.usage)
        started, usd = self.started[turn.key], turn.report.usage.usd
        self.by_task[started.task].add(turn.report.usage)
        if usd and turn.report.failure and turn.report.failure.kind == "slice":
            self.outgrown[started.role, started.task] = usd
        if usd is not None and not turn.report.failure:
            kind = (started.role, started.agent)
            self.cheapest[kind] = min(usd, self.cheapest.get(kind, usd))

    @property
    def promised(self) -> float:
        return sum(self.reserved.values()) + sum(self.held.values())

    def unreserved(self, ceiling: float) -> float:
        return round(ceiling - self.spent.usd - self.promised, 6)
