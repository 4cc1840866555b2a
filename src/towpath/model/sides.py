"""A run's state, as it looks from another of the project's repositories.

The state itself is the view from the repository in which the run began. Each view is a *line*.
"""

from typing import Any

from msgspec.structs import asdict, replace

from towpath.model import events as e
from towpath.model.config import Config
from towpath.model.shipping import ShipAsked, Shipping
from towpath.model.state import State


class Side(State):
    """It has a branch of its own. Whatever it does not set here, it shares with the whole run."""

    def __init__(self, whole: State, repo: str) -> None:
        origin = whole.started.others[repo]
        vars(self).update(
            whole=whole,
            repo=repo,
            started=replace(whole.started, **asdict(origin)),
            config=config_of(whole.config, repo),
            plan=None,
            base=None,
            flaky=set(),
            entries=[],
            known_commits={origin.base},
            head=None,
            shipping=Shipping(),
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self.whole, name)

    def __setattr__(self, name: str, value: object) -> None:
        vars(self if name in vars(self) else self.whole)[name] = value

    def hear(self, event: e.RunEvent) -> None:
        """After the whole run has."""
        match event:
            case e.RunResumed() if self.repo:
                self.config = config_of(event.config, self.repo)
            case e.PlanAdopted() | e.TasksUndone():
                self.plan = self.whole.plan and replace(self.whole.plan, commands={})
            case ShipAsked():
                self.shipping.apply(event)
            case e.AnswerRevoked() if self.decisions[event.id].decision.phase == "setup":
                self.base = None
            case e.RunStopped() if not (self.base or self.tasks) and self in self.lines:
                # The owner may mend the machine, so a base that was not proved is tried afresh.
                proved = {key for line in self.lines if line.base for key in line.base.receipts.values()}
                self.checks = {key: check for key, check in self.checks.items() if key in proved}


def config_of(project: Config, repo: str) -> Config:
    """Agents, limits and the sandbox are the project's. The rest is the repository's own."""
    own = asdict(project.repositories[repo])
    return replace(project, **{name: own[name] for name in own.keys() - {"path"}})
