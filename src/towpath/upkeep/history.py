"""What work has cost in this repository."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.model.errors import TowpathError
from towpath.model.state import State

RECENT_RUNS = 20


def recent(project: Project) -> Iterator[State]:
    """The latest runs, oldest first, less any that cannot be read."""
    for run in project.runs[-RECENT_RUNS:]:
        with suppress(TowpathError):
            yield Ledger(project, run).state


@dataclass
class Rate:
    """An amount for each unit of effort, over some samples."""

    samples: list[tuple[float, float]] = field(default_factory=list)
    """Each is an amount, and the effort that it went to."""

    @property
    def mean(self) -> float:
        return sum(amount for amount, _ in self.samples) / sum(effort for _, effort in self.samples)

    @property
    def extremes(self) -> tuple[float, float]:
        each = [amount / effort for amount, effort in self.samples]
        return min(each), max(each)


@dataclass
class History:
    usd: Rate = field(default_factory=Rate)
    seconds: Rate = field(default_factory=Rate)
    planner_usd: Rate = field(default_factory=Rate)

    @classmethod
    def of(cls, project: Project) -> "History":
        history = cls()
        for state in recent(project):
            history._add(state)
        return history

    def _add(self, state: State) -> None:
        """A blocked task was paid for like any other. One with an unpriced turn has no known cost."""
        if not (state.started.makes_branch or state.started.is_planned):
            return
        accounts, seconds = state.accounts, defaultdict[str | None, float](float)
        for key, turn in accounts.ended.items():
            seconds[accounts.started[key].task] += turn.seconds
        for check in state.checks.values():
            seconds[check.task] += check.receipt.seconds
        for name, progress in state.tasks.items():
            if progress.status in ("landed", "blocked") and (spent := accounts.by_task.get(name)):
                self.seconds.samples.append((seconds[name], progress.task.estimate))
                if not spent.unpriced:
                    self.usd.samples.append((spent.usd, progress.task.estimate))
        if (planning := accounts.by_task.get(None)) and not planning.unpriced:
            self.planner_usd.samples.append((planning.usd, 1))
