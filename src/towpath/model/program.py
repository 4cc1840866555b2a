"""A program: its charter, its roadmap, and how far each milestone has got."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Record
from towpath.model.audit import Quotation
from towpath.model.config import Command
from towpath.model.evidence import Entry
from towpath.model.thinking import Veto

Standing = Literal["planned", "in hand", "built", "shipped", "abandoned"]


class Capability(Record, frozen=True):
    id: Annotated[str, Meta(description="Short and unique, such as S1.")]
    text: Annotated[str, Meta(description="One thing that a user can do in the end.")]


class Charter(Record, frozen=True):
    purpose: Annotated[str, Meta(description="The problem, and whose it is.")]
    scope: tuple[Capability, ...]
    out_of_scope: tuple[str, ...] = ()
    vetoes: tuple[Veto, ...] = ()


class Milestone(Record, frozen=True):
    title: str
    goal: Annotated[str, Meta(description="What a person can do once it has shipped.")]
    covers: Annotated[tuple[str, ...], Meta(description="Ids of the charter's scope that it completes.")]
    risk: Annotated[str, Meta(description="The doubt that building it settles.")] = ""
    open_questions: Annotated[tuple[str, ...], Meta(description="Only what calls for research.")] = ()


class Roadmap(Record, frozen=True):
    milestones: tuple[Milestone, ...]
    dropped: Annotated[tuple[str, ...], Meta(description="Ids of scope that the owner has given up.")] = ()


class Recheck(Record, frozen=True):
    holds: bool
    why: str
    citations: tuple[Quotation, ...]


class ProgramEvent(Record, frozen=True, tag=True):
    """As with every event, names and fields are the stored format."""


class RoadmapAdopted(ProgramEvent, frozen=True):
    """It replaces every milestone that has not ended."""

    key: str
    milestones: tuple[Milestone, ...]


class MilestoneBegun(ProgramEvent, frozen=True):
    name: str
    commands: dict[str, Command]
    """Those that earlier plans and tasks brought."""


class BranchBegun(ProgramEvent, frozen=True):
    """From here on, this is the run's branch."""

    branch: str
    base: str
    entries: tuple[Entry, ...]
    record: str
    """The name under which the receipts of the last branch are kept."""


class AbandonAsked(ProgramEvent, frozen=True):
    name: str
    reason: str


class MilestoneEnded(ProgramEvent, frozen=True):
    name: str
    standing: Standing
    tasks: tuple[str, ...]


ProgramEvents = RoadmapAdopted | MilestoneBegun | BranchBegun | AbandonAsked | MilestoneEnded


@dataclass(slots=True)
class Stage:
    """A milestone, in its place on the roadmap."""

    number: int
    name: str
    """The prefix of its keys, documents and task ids."""
    milestone: Milestone
    standing: Standing = "planned"
    branch: str | None = None
    abandoned_for: str | None = None
    tasks: tuple[str, ...] = ()
    """Once it has ended, those that landed."""

    @property
    def has_ended(self) -> bool:
        return self.standing not in ("planned", "in hand")

    @property
    def words(self) -> str:
        """Where it stands, for a roadmap. Once it is done, they never change."""
        if self.standing in ("built", "shipped"):
            return "done"
        if self.abandoned_for is None:
            return self.standing
        return f"abandoned by the owner: {self.abandoned_for or 'no reason was given'}"


class Program:
    def __init__(self) -> None:
        self.roadmaps: list[str] = []
        self.stages: dict[str, Stage] = {}
        self.commands: dict[str, Command] = {}
        self.records: list[str] = []
        self.left_behind: dict[str | None, str] = {}
        """The commit of each task on an earlier branch."""
        self.suffix = ""
        """Tells the latest milestone's tag from the others'."""

    @property
    def ended(self) -> list[Stage]:
        return [stage for stage in self.stages.values() if stage.has_ended]

    @property
    def ahead(self) -> list[Stage]:
        """The one in hand, and those after it."""
        return [stage for stage in self.stages.values() if not stage.has_ended]

    @property
    def closed_tasks(self) -> set[str]:
        return {task for stage in self.ended for task in stage.tasks}

    def apply(self, event: ProgramEvent, branch: str) -> None:
        match event:
            case RoadmapAdopted():
                self.roadmaps.append(event.key)
                self.stages = {stage.name: stage for stage in self.ended}
                revision = f"r{len(self.roadmaps)}" * (len(self.roadmaps) > 1)
                for number, milestone in enumerate(event.milestones, len(self.stages) + 1):
                    name = f"m{number}{revision}-"
                    self.stages[name] = Stage(number, name, milestone)
            case MilestoneBegun():
                stage = self.stages[event.name]
                stage.standing, stage.branch = "in hand", branch
                self.commands, self.suffix = event.commands, f"-m{stage.number}"
            case BranchBegun():
                self.records.append(event.record)
            case AbandonAsked():
                self.stages[event.name].abandoned_for = event.reason
            case MilestoneEnded():
                stage = self.stages[event.name]
                stage.standing, stage.tasks = event.standing, event.tasks
