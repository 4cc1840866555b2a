"""Towpath from Python. These names are the whole public interface; docs/api.md describes them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from towpath.agents import Adapter, Invocation, Launch
from towpath.cli.child import call
from towpath.cli.reading import FOLLOW_SECONDS, event_data
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.git import Repository
from towpath.model.errors import Refused, TowpathError
from towpath.model.guards import GuardFinding
from towpath.model.turns import Failure, Report, Usage
from towpath.views.summary import summary_data

__all__ = [
    "Adapter",
    "Failure",
    "GuardFinding",
    "Invocation",
    "Launch",
    "Report",
    "Run",
    "TowpathError",
    "Usage",
    "find",
    "start",
]


@dataclass(frozen=True)
class Run:
    id: str
    repo: Path

    def status(self) -> dict[str, Any]:
        """What `towpath status --json` prints."""
        ledger = self._ledger()
        run_state = ledger.run_state
        return {"version": 1, **summary_data(ledger.state, run_state)}

    def events(self, *, follow: bool = False) -> Iterator[dict[str, Any]]:
        """From the first. With `follow`, also each new one until the run stops."""
        ledger = self._ledger()
        journal = ledger.open_journal()
        while True:
            is_live = follow and ledger.is_driven
            yield from (event_data(ledger, event, at) for event, at in journal.unread())
            if not is_live:
                return
            time.sleep(FOLLOW_SECONDS)

    def wait(self) -> dict[str, Any]:
        """Its status, once it has ended or needs somebody."""
        ledger = self._ledger()
        while ledger.is_driven:
            time.sleep(FOLLOW_SECONDS)
        return self.status()

    def _ledger(self) -> Ledger:
        return Ledger(Project(Repository.discover(self.repo)), self.id)


def start(
    goal: str | None = None,
    *,
    plan: str | Path | None = None,
    repo: str | Path = ".",
    budget: float | None = None,
    unattended: bool = False,
) -> Run:
    """Returns at once. The run has a process of its own, which outlives this one."""
    flags = {"plan": plan and Path(plan).resolve(), "budget": budget, "unattended": unattended}
    answer = call(folder := Path(repo).resolve(), "run", goal, flags=flags | {"detach": True})
    if "run" not in answer:
        problem = answer["error"]
        raise Refused(problem["code"], problem["message"], fix=problem["fix"])
    return Run(answer["run"], folder)


def find(run: str | None = None, *, repo: str | Path = ".") -> Run:
    """By default, the repository's latest."""
    folder = Path(repo).resolve()
    return Run(Project(Repository.discover(folder)).find_run(run), folder)
