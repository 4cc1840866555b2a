"""A plan: the same type reads a plan file and gives the planner its schema."""

from typing import Annotated, Literal

from msgspec import Meta, field
from msgspec.structs import asdict

from towpath.model import Written


class Criterion(Written, frozen=True):
    id: str
    text: Annotated[str, Meta(description="Something that a person or a command can observe.")]
    surface: Annotated[
        str | None, Meta(description="The screen, command or API at which it is observed.")
    ] = None


class Risk(Written, frozen=True):
    id: str
    text: str
    tasks: Annotated[tuple[str, ...], Meta(description="The tasks that it spans.")] = ()


class Walkthrough(Written, frozen=True):
    """What a person does at one surface, and what they see there in each state."""

    surface: str
    steps: tuple[str, ...]
    empty: str
    loading: str
    error: str
    success: str

    @property
    def states(self) -> dict[str, str]:
        return {"empty": self.empty, "loading": self.loading, "error": self.error, "success": self.success}


class Interface(Written, frozen=True):
    need: Annotated[str, Meta(description="The id of one of the task's needs.")]
    carries: Annotated[str, Meta(description="The exact names, signatures or files that come from it.")]


class Task(Written, frozen=True):
    id: Annotated[str, Meta(description="Short and unique: letters, digits, '-', '_' and '.'.")]
    title: Annotated[str, Meta(description="One imperative line; it becomes the commit's subject.")]
    brief: Annotated[str, Meta(description="What to build, and how to tell that it works.")]
    files: Annotated[tuple[str, ...], Meta(description="Gitignore-style globs of what it changes.")] = ()
    needs: Annotated[tuple[str, ...], Meta(description="Ids of the tasks that must land first.")] = ()
    verify: Annotated[str | None, Meta(description="A shell command that fails without the change.")] = None
    covers: Annotated[tuple[str, ...], Meta(description="Ids of the criteria that it owns.")] = ()
    refactor: Annotated[bool, Meta(description="True if verify passes both before and after.")] = False
    review: Literal["none", "full", "deep"] = "full"
    estimate: Annotated[float, Meta(gt=0, le=1000, description="Effort, where 1 is a typical task.")] = 1
    interfaces: tuple[Interface, ...] = ()
    checks: Annotated[
        tuple[str, ...], Meta(description="More shell commands that must pass for it to land.")
    ] = ()
    repo: Annotated[
        str | None, Meta(description="The repository that it changes, if the prompt lists several.")
    ] = None

    @property
    def details(self) -> dict[str, str]:
        """What it says besides its brief, for people."""
        details = {
            "repo": self.repo,
            "needs": ", ".join(self.needs),
            **{f"from {each.need}": each.carries for each in self.interfaces},
            "covers": ", ".join(self.covers),
            "files": ", ".join(self.files),
            "verify": self.verify,
            **{f"check {number}": check for number, check in enumerate(self.checks, 1)},
            "review": self.review if self.review != "full" else None,
        }
        return {name: value for name, value in details.items() if value}


class PlanCommands(Written, frozen=True):
    """Shell commands for a project that has none yet."""

    install: str | None = None
    test: str | None = None
    lint: str | None = None


class Plan(Written, frozen=True):
    tasks: tuple[Task, ...] = field(name="task")
    goal: str = ""
    criteria: tuple[Criterion, ...] = field(default=(), name="criterion")
    risks: tuple[Risk, ...] = field(default=(), name="risk")
    commands: PlanCommands | None = None
    health: Annotated[
        tuple[str, ...], Meta(description="Shell commands to run after the merge, if the goal names any.")
    ] = ()
    walkthroughs: tuple[Walkthrough, ...] = field(default=(), name="walkthrough")
    vetoes: Annotated[tuple[str, ...], Meta(description="What the owner ruled out, in their words.")] = ()

    @property
    def declared_commands(self) -> dict[str, str]:
        commands = asdict(self.commands) if self.commands else {}
        return {name: command for name, command in commands.items() if command}
