"""What `towpath.toml` can say."""

import shlex
from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Written
from towpath.model.actions import Action
from towpath.model.guards import Guards
from towpath.model.paid import PaidCheck
from towpath.model.plan_review import PlanReviewSettings
from towpath.model.shipping import ShipSettings
from towpath.model.telegram import TelegramSettings
from towpath.model.workers import RunnerSettings

Command = str | tuple[str, ...]
"""A string runs in the shell; an array is argv."""

Count = Annotated[int, Meta(ge=1, le=1_000)]
Seconds = Annotated[float, Meta(gt=0, le=30 * 86_400)]
Dollars = Annotated[float, Meta(gt=0, le=1_000_000)]

Policy = Literal["ask", "recommended"]
Phase = Literal[
    "setup",
    "inspect",
    "audit",
    "define",
    "research",
    "decide",
    "roadmap",
    "plan",
    "plan_review",
    "build",
    "final_review",
    "ship",
]
Lane = Literal["quick", "standard", "program"]

ROLES = (
    *("default", "manager", "planner", "coder", "last_attempt", "reviewer", "skeptic", "responder"),
    *("inspector", "auditor", "definer", "researcher", "decider", "charter", "roadmap", "adviser"),
    *("plan_reviewer", "second_voice", "reviser", "final_reviewer", "risk_reviewer", "rechecker"),
    *("completion_judge", "stop_judge", "action_judge"),
)
CHORES = ("install", "services")
"""The commands that are not checks."""


def shell_text(command: Command) -> str:
    return command if isinstance(command, str) else shlex.join(command)


def checks_among(commands: dict[str, Command]) -> dict[str, Command]:
    return {
        name: command
        for name, command in commands.items()
        if name not in CHORES and not name.endswith("_scoped")
    }


class Agent(Written, frozen=True):
    kind: Literal["claude", "codex", "acp", "command", "host", "plugin"]
    command: tuple[str, ...] = ()
    """The program and its leading arguments. `claude` and `codex` default to the one on PATH."""
    model: str | None = None
    env: tuple[str, ...] = ()
    fallback: str | None = None
    """The agent that takes over while this one is at a limit."""
    plugin: str | None = None
    """The entry point of its adapter, where that is its kind."""


class McpServer(Written, frozen=True):
    command: tuple[str, ...] = ()
    url: str | None = None
    env: tuple[str, ...] = ()


class WorkspaceSettings(Written, frozen=True):
    copy: tuple[str, ...] | None = None
    """Ignored files that the tests need. An empty list says that they need none."""
    env: tuple[str, ...] = ()
    """Variables that checks and agents get, beyond the built-in allow-list."""


class Limits(Written, frozen=True):
    usd: Dollars = 25
    tokens: Annotated[int, Meta(ge=1)] | None = None
    parallel: Count = 4
    checks: Count | None = None
    attempts: Count = 3
    turn_seconds: Seconds = 3600
    check_seconds: Seconds = 1800

    @property
    def check_slots(self) -> int:
        return self.checks or min(max(self.parallel, 2), 8)


class SandboxSettings(Written, frozen=True):
    mode: Literal["auto", "required", "off"] = "auto"
    writable: tuple[str, ...] = ()


class ReviewSettings(Written, frozen=True):
    panel: tuple[str, ...] = ()
    """Agents whose findings are advice, beside the reviewer's."""


class TeamRole(Written, frozen=True):
    brief: Annotated[str, Meta(min_length=1)]
    """What it is for. The whole team reads this."""
    agent: str | None = None


class TeamSettings(Written, frozen=True):
    roles: dict[str, TeamRole] = {}
    tasks: Count = 100
    messages: Count = 200
    """How many its agents may add or send in one run."""


class NoticeSettings(Written, frozen=True):
    command: Command | None = None
    urls: tuple[str, ...] = ()
    """Apprise URLs. `$NAME` stands for one in the environment."""
    telegram: TelegramSettings | None = None


class Listed(Written, frozen=True):
    """One of the project's repositories. What is not said here comes from its own config."""

    path: Annotated[str, Meta(min_length=1)]
    commands: dict[str, Command] = {}
    workspace: WorkspaceSettings = WorkspaceSettings()
    generated: dict[str, Command] = {}
    guards: Guards = Guards()
    ship: ShipSettings = ShipSettings()


class Config(Written, frozen=True):
    min_version: str | None = None
    auto_upgrade: bool = False
    commands: dict[str, Command] = {}
    agents: dict[str, Agent] = {}
    roles: dict[str, str] = {}
    mcp: dict[str, McpServer] = {}
    workspace: WorkspaceSettings = WorkspaceSettings()
    limits: Limits = Limits()
    sandbox: SandboxSettings = SandboxSettings()
    generated: dict[str, Command] = {}
    """Globs of lock files and other generated files, each with the command that writes them."""
    guards: Guards = Guards()
    ship: ShipSettings = ShipSettings()
    repositories: dict[str, Listed] = {}
    review: ReviewSettings = ReviewSettings()
    plan_review: PlanReviewSettings = PlanReviewSettings()
    actions: dict[str, Action] = {}
    decisions: dict[Phase, Policy] = {}
    notices: NoticeSettings = NoticeSettings()
    paid: dict[str, PaidCheck] = {}
    team: TeamSettings = TeamSettings()
    runner: RunnerSettings = RunnerSettings()
    prompts: dict[str, str] = {}
    """The project's own templates: in the file their paths, and in a run's record their text."""

    @property
    def checks(self) -> dict[str, Command]:
        return checks_among(self.commands)

    def paid_within(self, command: Command) -> str | None:
        """The paid check that this command would start."""
        return next((name for name, check in self.paid.items() if check.is_part_of(command)), None)

    def agent_for(self, role: str) -> str:
        if role in self.team.roles and (own := self.team.roles[role].agent):
            return own
        return self.roles.get(role) or self.roles.get("default") or next(iter(self.agents))
