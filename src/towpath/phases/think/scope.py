"""What is to be thought about, and what comes of it."""

from dataclasses import dataclass

from towpath.engine.run import Run
from towpath.model import digest
from towpath.model.plan import Plan
from towpath.model.thinking import Intent, Veto


@dataclass(frozen=True)
class Scope:
    """A whole standard run, or one milestone. All of it is in the keys, so none may vary on a replay."""

    name: str
    """A milestone's prefix for its documents and task ids, as in `m1-`. A standard run has none."""
    goal: str
    commit: str
    vetoes: tuple[Veto, ...] = ()
    context: str = ""
    """The charter, as text."""
    research: bool = True

    def key(self, phase: str, *upstream: object) -> str:
        return f"{phase}/{self.name}{digest(self.goal, self.commit, self.vetoes, self.context, upstream)}"

    def asked(self, run: Run) -> str:
        """All that is settled. No summary stands in for the owner's own words, even in a milestone."""
        goal = run.state.started.goal
        return f"{goal}\n\n{self.context}\n\n# Only this is wanted now\n\n{self.goal}" if self.name else goal


@dataclass(frozen=True)
class Prepared:
    key: str
    intent: Intent
    plan: Plan
    scope: Scope
    grounds: str
    """The map, the research and the decisions, as the planner read them."""
