"""What the docs claim, and what became of the claims that the code does not bear out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from msgspec import Meta

from towpath.model import Record

DOCUMENT = "audit"

Verdict = Literal["verified", "stale", "aspirational", "unverifiable"]
Ruling = Literal["fix-doc", "fix-code", "accept-drift"]


class Quotation(Record, frozen=True):
    path: str
    quote: Annotated[str, Meta(description="Copied from there, word for word.")]


class Cited(Record, frozen=True):
    """A quotation that was found."""

    path: str
    line: int
    quote: str

    def __str__(self) -> str:
        return f'{self.path}:{self.line}: "{" ".join(self.quote.split()):.300}"'


class Claim(Record, frozen=True):
    quote: Annotated[str, Meta(description="The words that make this one claim, copied exactly.")]
    verdict: Verdict
    why: Annotated[str, Meta(description="What the code does, in one sentence.")]
    evidence: tuple[Quotation, ...] = ()
    recommended: Annotated[Ruling | None, Meta(description="For a stale or aspirational claim.")] = None

    @property
    def has_drifted(self) -> bool:
        return self.verdict in ("stale", "aspirational")


class Audited(Record, frozen=True):
    path: str
    claims: tuple[Claim, ...] = ()
    note: Annotated[str, Meta(description="If it has no testable claim, why not.")] = ""


class Audit(Record, frozen=True):
    files: tuple[Audited, ...]


class AuditReport(Record, frozen=True):
    commit: str
    files: tuple[Audited, ...]
    missed: dict[str, str] = {}
    """The files that were not audited, each with the reason."""

    def __str__(self) -> str:
        tally = Counter(claim.verdict for file in self.files for claim in file.claims)
        verdicts = ", ".join(f"{tally[verdict]} {verdict}" for verdict in get_args(Verdict))
        return (
            f"Files audited: {len(self.files)} of {len(self.files) + len(self.missed)}. Claims: {verdicts}."
        )


class Recheck(Record, frozen=True):
    id: str
    outcome: Literal["agrees", "removed", "drifts"]
    why: str
    quote: Annotated[str, Meta(description="The claim as the file now words it, unless it was removed.")] = ""
    evidence: tuple[Quotation, ...] = ()


class Rechecks(Record, frozen=True):
    claims: tuple[Recheck, ...]


class AuditEvent(Record, frozen=True, tag=True):
    """These are in the project's journal, so they outlive their run."""


class DocsAudited(AuditEvent, frozen=True):
    key: str
    """Names the tree and the files."""
    audit: Audit


class DriftFound(AuditEvent, frozen=True):
    id: str
    path: str
    claim: Claim


class DriftRuled(AuditEvent, frozen=True):
    id: str
    ruling: Ruling
    by: str
    note: str = ""


class DriftMended(AuditEvent, frozen=True):
    id: str
    commit: str


AuditingEvent = DocsAudited | DriftFound | DriftRuled | DriftMended


@dataclass(slots=True)
class Drift:
    id: str
    path: str
    claim: Claim
    ruled: DriftRuled | None = None
    is_mended: bool = False

    @property
    def standing(self) -> Ruling | Literal["unruled", "mended"]:
        return "mended" if self.is_mended else self.ruled.ruling if self.ruled else "unruled"

    @property
    def is_queued(self) -> bool:
        return self.standing in ("fix-doc", "fix-code")

    @property
    def is_open(self) -> bool:
        return self.is_queued or self.standing == "unruled"

    def __str__(self) -> str:
        note = f" The ruling adds: {self.ruled.note}" if self.ruled and self.ruled.note else ""
        return f'{self.id} ({self.standing}): {self.path} says "{self.claim.quote}". {self.claim.why}{note}'


def drift_in(events: Iterable[object]) -> dict[str, Drift]:
    """A claim that is found again keeps its ruling, since its fix may never have been merged."""
    found: dict[str, Drift] = {}
    for event in events:
        match event:
            case DriftFound():
                ruled = found[event.id].ruled if event.id in found else None
                found[event.id] = Drift(event.id, event.path, event.claim, ruled)
            case DriftRuled():
                found[event.id].ruled = event
            case DriftMended():
                found[event.id].is_mended = True
    return found
