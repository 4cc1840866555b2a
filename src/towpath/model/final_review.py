"""What the final review holds the head to, what its reviewers hand back, and where it stands."""

from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Record
from towpath.model.audit import Quotation
from towpath.model.plan import Criterion, Risk, Walkthrough

Outcome = Literal["met", "not-met", "unverifiable"]
SurfaceState = Literal["empty", "loading", "error", "success"]


class Remedy(Record, frozen=True):
    """One task for a coder."""

    title: Annotated[str, Meta(description="One imperative line; it becomes the commit's subject.")]
    brief: Annotated[str, Meta(description="What is wrong, where, and what should happen in its place.")]
    verify: Annotated[str | None, Meta(description="A shell command that fails until it is mended.")] = None


class Move(Record, frozen=True):
    """One step of a walkthrough. We run it."""

    command: Annotated[str, Meta(description="A shell command that uses the product as a person would.")]
    shows: Annotated[str, Meta(description="Words that its output must hold.")]
    state: SurfaceState = "success"


class Unwalked(Record, frozen=True):
    """A state of a surface that no command can show."""

    state: Literal["empty", "loading", "error"]
    why: str


class Assessment(Record, frozen=True):
    id: str
    outcome: Outcome
    why: str
    citations: tuple[Quotation, ...] = ()
    walkthrough: Annotated[tuple[Move, ...], Meta(max_length=8)] = ()
    patch: Remedy | None = None
    unwalked: tuple[Unwalked, ...] = ()

    @property
    def states(self) -> set[SurfaceState]:
        """Those that it accounts for."""
        return {
            *(move.state for move in self.walkthrough),
            *(u.state for u in self.unwalked if u.why.strip()),
        }


class Assessments(Record, frozen=True):
    criteria: tuple[Assessment, ...]


class RiskAssessment(Record, frozen=True):
    outcome: Literal["pass", "fail", "unverifiable"]
    why: str
    citations: tuple[Quotation, ...] = ()
    patch: Remedy | None = None


class Result(Record, frozen=True):
    """How one criterion or risk stands, by evidence that we have checked."""

    kind: Literal["criterion", "risk"]
    id: str
    text: str
    outcome: Outcome | Literal["pass", "fail"]
    why: str
    evidence: tuple[str, ...] = ()
    receipts: tuple[str, ...] = ()
    patch: Remedy | None = None
    repo: str | None = None
    """Where a patch goes, in a project of several repositories."""

    @property
    def holds(self) -> bool:
        return self.outcome in ("met", "pass")


class FinalEvent(Record, frozen=True, tag=True):
    """As with every event, names and fields are the stored format."""


class AgendaSet(FinalEvent, frozen=True):
    name: str
    """The milestone's prefix, if it is one."""
    criteria: tuple[Criterion, ...] = ()
    risks: tuple[Risk, ...] = ()
    walkthroughs: tuple[Walkthrough, ...] = ()
    thorough: bool = False
    """A reviewer weighs even the criteria whose own tests pass."""


class HeadReviewed(FinalEvent, frozen=True):
    key: str
    name: str
    commit: str
    results: tuple[Result, ...]

    @property
    def wanting(self) -> list[Result]:
        return [result for result in self.results if not result.holds]


class PatchesChosen(FinalEvent, frozen=True):
    key: str


class ReviewRepeated(FinalEvent, frozen=True):
    """The owner asked for one more round."""

    note: str


FinalReviewEvent = AgendaSet | HeadReviewed | PatchesChosen | ReviewRepeated


class FinalReview:
    def __init__(self) -> None:
        self.agenda = AgendaSet("")
        self.reviews: dict[str, HeadReviewed] = {}
        """By key, with the latest last."""
        self.patched: list[str] = []
        """The reviews of this agenda that led to a round of patches."""
        self.repeats: list[str] = []

    @property
    def latest(self) -> dict[str, HeadReviewed]:
        """The last review of each milestone, or of the run."""
        return {review.name: review for review in self.reviews.values()}

    def apply(self, event: FinalEvent) -> None:
        match event:
            case AgendaSet():
                self.agenda, self.patched, self.repeats = event, [], []
            case HeadReviewed():
                self.reviews.pop(event.key, None)
                self.reviews[event.key] = event
            case PatchesChosen():
                self.patched.append(event.key)
            case ReviewRepeated():
                self.repeats.append(event.note)
