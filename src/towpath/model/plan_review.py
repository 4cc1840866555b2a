"""A plan review: what its voices say, its events, and their fold. Names and fields are the stored format."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, get_args

from msgspec import Meta

from towpath.model import Record, Written
from towpath.model.plan import Plan

Lens = Literal["product", "design", "developer experience", "engineering"]
Depth = Literal["full", "light", "off"]
Severity = Literal["high", "medium", "low"]
Agreement = Literal["confirmed", "disputed", "one voice"]

ALONE = "plan-review"  # The name of a review that is a run of its own.
LENSES: tuple[Lens, ...] = get_args(Lens)
SURFACES = ("*.tsx", "*.jsx", "*.vue", "*.svelte", "*.css", "*.scss", "*.html", "views/", "screens/")


class PlanReviewSettings(Written, frozen=True):
    lanes: tuple[Literal["standard", "program"], ...] = ("program",)
    surfaces: tuple[str, ...] = SURFACES
    """Globs of the files that call for the design lens."""


class PlanFinding(Record, frozen=True):
    title: str
    severity: Severity
    place: Annotated[str, Meta(description="The name of the part of the plan that has to change.")]
    action: Literal["add", "specify", "replace", "split", "defer", "remove"]
    target: Annotated[str, Meta(description="The plainest name, in one to three words, of what it acts on.")]
    resolution: Annotated[str, Meta(description="What to do, as an instruction to the builder.")]
    kind: Literal["defect", "challenge", "choice"] = "defect"
    detail: Annotated[str, Meta(description="What goes wrong otherwise, with your evidence.")] = ""
    command: Annotated[str | None, Meta(description="A shell command that passes once it is done.")] = None
    repeats: Annotated[str | None, Meta(description="The id of the answered item that it raises again.")] = (
        None
    )


class Critique(Record, frozen=True):
    findings: Annotated[tuple[PlanFinding, ...], Meta(max_length=30)]


class Redraft(Record, frozen=True):
    markdown: Annotated[str, Meta(description="The whole revised plan.")]


class Voice(Record, frozen=True):
    agent: str
    findings: str | None
    """The blob that holds them. None if the voice was lost."""
    lost: str = ""


class Item(Record, frozen=True):
    """One matter, as one voice or both raised it."""

    id: str
    place: str
    inputs: str
    """A digest of that part of the plan."""
    said: dict[int, PlanFinding]
    """By voice, 1 or 2."""
    agreement: Agreement
    basis: str
    folded_into: str | None = None
    resembles: str | None = None

    @property
    def first(self) -> PlanFinding:
        return next(iter(self.said.values()))

    @property
    def severity(self) -> Severity:
        return min((finding.severity for finding in self.said.values()), key=get_args(Severity).index)

    @property
    def kind(self) -> str:
        """To cut or put off what the owner asked for is a challenge, whatever the voice calls it."""
        if any(f.kind == "challenge" or f.action in ("remove", "defer") for f in self.said.values()):
            return "challenge"
        return "choice" if all(finding.kind == "choice" for finding in self.said.values()) else "defect"


class Design(Record, frozen=True):
    """Whether the plan has a rendered surface, and so how the design lens runs."""

    surface: Literal["yes", "unknown", "no"]
    basis: str
    override: Depth | None = None

    @property
    def depth(self) -> Depth:
        return self.override or (
            "full" if self.surface == "yes" else "off" if self.surface == "no" else "light"
        )


class ReviewEvent(Record, frozen=True, tag=True, kw_only=True):
    review: str
    voids: tuple[str, ...] = ()
    """The decisions that it supersedes."""
    by: Literal["owner", "agent"] = "agent"


class PlanSubmitted(ReviewEvent, frozen=True):
    version: int
    text: str
    """Its blob."""
    plan: Plan | None
    """None for Markdown."""
    file: str
    commit: str
    design: Design
    opened: dict[Lens, int]
    """The version at which each lens last opened."""
    why: str
    applies: dict[str, str] = {}
    """Each item whose change it makes, with the answer that called for that."""
    drops: tuple[str, ...] = ()

    def depth(self, lens: Lens) -> Depth:
        return self.design.depth if lens == "design" else "full"

    @property
    def lenses(self) -> list[Lens]:
        return [lens for lens in LENSES if self.depth(lens) != "off"]


class LensHeard(ReviewEvent, frozen=True):
    lens: Lens
    version: int
    voices: tuple[Voice, ...]
    items: tuple[Item, ...]


class Deviated(ReviewEvent, frozen=True):
    version: int
    why: str
    excuses: tuple[str, ...] = ()
    """What the reality check refused."""
    waives: dict[str, str] = {}
    """Each item whose change is not made, with the answer that called for it."""


class AgreementSet(ReviewEvent, frozen=True):
    item: str
    agreement: Agreement


class DraftAsked(ReviewEvent, frozen=True):
    version: int


class ReviewPublished(ReviewEvent, frozen=True):
    record: str
    export: str | None
    """The approved plan, as a plan file."""


PlanReviewEvent = PlanSubmitted | LensHeard | Deviated | AgreementSet | DraftAsked | ReviewPublished


@dataclass(slots=True)
class PlanReview:
    name: str
    versions: list[PlanSubmitted] = field(default_factory=list)
    hearings: list[LensHeard] = field(default_factory=list)
    deviations: list[Deviated] = field(default_factory=list)
    agreements: list[AgreementSet] = field(default_factory=list)
    published: ReviewPublished | None = None
    to_draft: int = 0
    """The version from which the owner asked for a draft."""

    def apply(self, event: ReviewEvent) -> None:
        match event:
            case PlanSubmitted():
                self.versions.append(event)
            case LensHeard():
                self.hearings.append(event)
            case Deviated():
                self.deviations.append(event)
            case AgreementSet():
                self.agreements.append(event)
            case ReviewPublished():
                self.published = event
            case DraftAsked():
                self.to_draft = event.version

    @property
    def scope(self) -> str:
        """The milestone, if any. Each plan that its planner makes has a review of its own."""
        return self.name.partition(ALONE)[0]

    @property
    def latest(self) -> PlanSubmitted:
        return self.versions[-1]

    def heard(self, lens: Lens) -> LensHeard | None:
        """Its hearing, if that still holds."""
        return next(
            (h for h in self.hearings if (h.lens, h.version) == (lens, self.latest.opened[lens])), None
        )
