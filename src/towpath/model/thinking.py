"""What the phases before the build hand on: the map, the intent, the research and the decisions."""

from typing import Annotated, Literal

from msgspec import Meta, field

from towpath.model import Record
from towpath.model.audit import Quotation
from towpath.model.config import Lane
from towpath.model.plan import Criterion, Plan, Task
from towpath.model.results import Question

Topic = Literal["domain", "stack", "pitfalls", "similar_work"]


class Opening(Plan, frozen=True):
    """The lane, and for the quick lane its plan."""

    tasks: tuple[Task, ...] = field(default=(), name="task")
    lane: Lane | None = None
    why: Annotated[str, Meta(description="One sentence on why that lane.")] = ""
    questions: Annotated[tuple[str, ...], Meta(description="What only the owner can answer.")] = ()


class Landmark(Record, frozen=True):
    text: str
    path: Annotated[str, Meta(description="A file or folder that shows it, from the repository's root.")]


class CodeMap(Record, frozen=True):
    stack: tuple[Landmark, ...]
    entry_points: tuple[Landmark, ...] = ()
    conventions: tuple[Landmark, ...] = ()
    surprises: tuple[Landmark, ...] = ()

    @property
    def sections(self) -> dict[str, tuple[Landmark, ...]]:
        return {
            "Stack": self.stack,
            "Entry points": self.entry_points,
            "Conventions": self.conventions,
            "Surprises": self.surprises,
        }


class CodeMapped(Record, frozen=True, tag=True):
    """An event in the project's journal, so that no tree is inspected twice."""

    tree: str
    map: CodeMap


class Veto(Record, frozen=True):
    words: Annotated[str, Meta(description="The owner's own, copied exactly.")]
    signs: Annotated[
        tuple[str, ...], Meta(description="Names or paths that only a plan which broke it would hold.")
    ] = ()


class Truth(Record, frozen=True):
    text: str
    evidence: Quotation


class Hazard(Record, frozen=True):
    id: str
    text: str


class Inquiry(Record, frozen=True):
    topic: Topic
    questions: tuple[str, ...] = ()
    skipped: Annotated[str, Meta(description="With no question, why it needs no research.")] = ""


class Intent(Record, frozen=True):
    problem: str
    users: tuple[str, ...]
    criteria: tuple[Criterion, ...]
    in_scope: tuple[str, ...]
    research: tuple[Inquiry, ...]
    out_of_scope: tuple[str, ...] = ()
    ground_truth: tuple[Truth, ...] = ()
    vetoes: tuple[Veto, ...] = ()
    risks: Annotated[tuple[Hazard, ...], Meta(description="The worst first.")] = ()
    surfaces: Annotated[tuple[str, ...], Meta(description="The screens, commands and APIs it touches.")] = ()
    choices: Annotated[tuple[str, ...], Meta(description="Open technical choices, as questions.")] = ()
    settled: Annotated[tuple[str, ...], Meta(description="What the owner has answered, one line each.")] = ()
    questions: tuple[Question, ...] = ()


class Discovery(Record, frozen=True):
    question: Annotated[str, Meta(description="The one that it answers, copied exactly.")]
    claim: str
    source: Annotated[str, Meta(description='A path in the repository, a URL that you read, or "memory".')]
    confidence: Literal["high", "medium", "low"]
    quote: Annotated[str, Meta(description="Copied from the source, word for word.")] = ""
    disputed: Annotated[bool, Meta(description="True if another of your findings contradicts it.")] = False

    @property
    def is_in_repository(self) -> bool:
        return self.source != "memory" and not self.source.startswith(("https://", "http://"))


class Discoveries(Record, frozen=True):
    findings: tuple[Discovery, ...]
    unanswered: Annotated[tuple[str, ...], Meta(description="Questions left open, copied exactly.")] = ()


class Research(Record, frozen=True):
    studies: dict[Topic, Discoveries]
    skipped: dict[Topic, str]

    @property
    def findings(self) -> dict[str, Discovery]:
        """By the ids that decisions cite."""
        return {
            f"{topic}-{number}": finding
            for topic, study in self.studies.items()
            for number, finding in enumerate(study.findings, 1)
        }


class Choice(Record, frozen=True):
    question: str
    pick: str
    runner_up: str
    why_it_lost: str
    evidence: Annotated[tuple[str, ...], Meta(description="Ids of findings or criteria, or file paths.")]


class Settled(Record, frozen=True):
    question: str
    answer: Annotated[str, Meta(description="One line: the answer, and what settled it.")]


class Conflict(Record, frozen=True):
    question: str
    findings: Annotated[tuple[str, ...], Meta(description="Ids of the findings that cannot all hold.")]
    winner: Annotated[str, Meta(description="The id of the one to follow.")]
    why: str
    escalate: Annotated[bool, Meta(description="True if the owner should rule; then you recommend.")] = False


class Choices(Record, frozen=True):
    choices: tuple[Choice, ...] = ()
    settled: tuple[Settled, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
