"""A run's evidence, in the form that travels beside its branch, and what that covers.

Names and fields are the stored format. A new field needs a default; anything else raises FORMAT.
"""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Record
from towpath.model.archive import Seal
from towpath.model.config import Command
from towpath.model.evidence import EntryKind, Evidence, Fault, Receipt
from towpath.model.final_review import HeadReviewed
from towpath.model.money import Tally
from towpath.model.shipping import Stamp
from towpath.model.tasks import Status

FORMAT = 1

ObjectId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40}([0-9a-f]{24})?\Z")]


class Step(Record, frozen=True):
    """One commit as the run left it: a task's, one of some kind, or else the owner's."""

    commit: ObjectId
    tree: ObjectId
    task: str | None
    receipts: tuple[str, ...] | None
    kind: EntryKind | None = None
    source: ObjectId | None = None


class Case(Record, frozen=True):
    """One task, and what was held for or against it."""

    title: str
    status: Status
    reason: str | None
    attempts: int
    depth: str
    spent: Tally
    evidence: Evidence | None = None
    faults: tuple[Fault, ...] = ()
    """Why it last went back, if it did not land."""


class Ruling(Record, frozen=True):
    """A decision, and its answer if it has one."""

    id: str
    question: str
    task: str | None = None
    answer: str | None = None
    by: str | None = None
    unconfirmed: bool = False
    """Only an agent or the policy accepted it."""


class Span(Record, frozen=True):
    """A turn or a check, in seconds from the run's start."""

    kind: Literal["turn", "check"]
    name: str
    task: str | None
    start: float
    seconds: float
    outcome: str


class Dossier(Record, frozen=True):
    format: int
    run: str
    goal: str
    state: str
    stopped_by: str | None
    started_at: Annotated[float, Meta(ge=0, lt=1e11)]
    base: ObjectId
    base_tree: ObjectId
    base_name: str
    branch: str
    under_review: ObjectId | None
    checks: dict[str, Command]
    install: Command | None
    """Only one that the plan or a task brought. The owner's may name a private registry."""
    steps: tuple[Step, ...]
    cases: dict[str, Case]
    receipts: dict[str, Receipt]
    """By key, oldest first."""
    on_base: dict[str, str]
    already_failing: tuple[str, ...]
    flaky: tuple[str, ...]
    rulings: tuple[Ruling, ...]
    spent: Tally
    budget_usd: float
    spans: tuple[Span, ...]
    stamp: Stamp | None = None
    reviews: tuple[HeadReviewed, ...] = ()
    archives: tuple[Seal, ...] = ()
    earlier: tuple[str, ...] = ()
    """The records of a program's earlier branches."""
    unbuilt: tuple[str, ...] = ()
    deferred: tuple[str, ...] = ()
    """The drafts that nothing built: those that hold the run, and those that the owner deferred."""
    plan_reviews: tuple[str, ...] = ()
    """Each in brief."""

    @property
    def outputs(self) -> set[str]:
        return outputs_of(self.receipts.values())


def outputs_of(receipts: Iterable[Receipt]) -> set[str]:
    return {name for receipt in receipts for name in (receipt.output, receipt.results) if name}


class Cover(Record, frozen=True):
    """One commit that is on the branch now."""

    commit: str
    subject: str
    standing: Literal["covered", "owner", "uncovered"] | EntryKind
    tasks: tuple[str, ...]
    faults: tuple[str, ...]


class Outcome(Record, frozen=True):
    """How one check stands, in full, on the branch's head."""

    name: str
    command: Command
    passed: bool
    detail: str


class Coverage(Record, frozen=True):
    head: str | None
    commits: tuple[Cover, ...]
    checks: tuple[Outcome, ...]
    faults: tuple[str, ...]
    """What is wrong with the whole, and with no one commit or check."""

    @property
    def gaps(self) -> list[str]:
        return [
            *(f"Commit {cover.commit[:12]}: {fault}." for cover in self.commits for fault in cover.faults),
            *(f"On the head, {check.name} {check.detail}." for check in self.checks if not check.passed),
            *self.faults,
        ]
