"""What we hold for or against a change. None of it is an agent's word for its own work."""

from typing import Literal

from towpath.model import Record
from towpath.model.config import Command
from towpath.model.results import Finding

Scope = Literal["full", "scoped", "verify"]
EntryKind = Literal["merge", "stamp", "archive", "revert", "reverted"]
"""A commit of Towpath's own. One that is `reverted` was published, and then taken off by a later `revert`."""
Proof = Literal["proven", "weak", "unproven", "docs"]


class Receipt(Record, frozen=True):
    """One command on one tree."""

    key: str
    name: str
    scope: Scope
    command: Command
    tree: str
    environment: str
    status: int
    seconds: float
    output: str
    """The SHA-256 of the whole output, which names its blob."""
    results: str | None = None
    """Likewise for the per-test results, where the command gave any."""
    incomplete: str | None = None
    """Why the command did not run to its end."""
    beside: tuple[tuple[str, str], ...] = ()
    """The project's other repositories, each with the tree that the command could read."""


class Fault(Record, frozen=True):
    """One reason for which an attempt goes back."""

    kind: Literal["empty", "check", "proof", "judge", "review", "conflict", "head", "guard", "cut_off"]
    summary: str
    detail: str = ""
    paths: tuple[str, ...] = ()


class Patch(Record, frozen=True):
    """A task's patch: the difference between two commits."""

    base: str
    commit: str


class JudgeEdit(Record, frozen=True):
    """An edit to the tests, or to what defines the checks, without which the change does not pass."""

    path: str
    why: str
    allowed_by: Literal["plan", "reviewer"] | None = None


class Remark(Record, frozen=True):
    """A finding, with who raised it and what came of it."""

    finding: Finding
    voice: str
    standing: Literal["blocking", "carried", "advisory", "refuted"]
    note: str = ""


class Evidence(Record, frozen=True):
    """Why a change may land. It binds to the patch; the receipts of a landing bind to the tree."""

    patch: Patch
    agent: str
    proof: Proof
    proof_note: str
    receipts: tuple[str, ...]
    reviewers: tuple[str, ...] = ()
    remarks: tuple[Remark, ...] = ()
    judge_edits: tuple[JudgeEdit, ...] = ()
    outside_files: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()
    """Tests that passed on its base, and that it was allowed to remove or skip."""
    fixed: tuple[str, ...] = ()
    """Tests and checks that failed on the run's base, and that pass with it."""
    commands: dict[str, Command] = {}
    """Checks that it brings to a project that had no tests."""
    wide: bool = False
    """Scoped commands are too narrow for it."""


class Entry(Record, frozen=True):
    """One commit on the run's branch: a task's, one of some kind, or else the owner's."""

    commit: str
    task: str | None = None
    receipts: tuple[str, ...] | None = None
    """None until this very tree has been checked."""
    kind: EntryKind | None = None
    source: str | None = None
    """The commit that it merges in, or reverts."""

    @property
    def is_owners(self) -> bool:
        return not (self.task or self.kind)
