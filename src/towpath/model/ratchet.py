"""Two prompts over the same cases. A cell is one case on one agent."""

from dataclasses import dataclass, field
from typing import Any, Literal

from towpath.model import Record, Written

Side = Literal["current", "candidate"]
Outcome = Literal["fixed", "regressed", "unchanged", "set_apart", "pending"]
Verdict = Literal["wins", "loses", "ties", "incomplete"]

SIDES: tuple[Side, ...] = ("current", "candidate")
SAMPLES = 3
"""Of each side of a disputed cell."""


class Case(Written, frozen=True):
    id: str
    expect: str | tuple[str, ...]
    given: dict[str, Any]
    labelled_by: Literal["model", "owner"] = "owner"
    why: str = ""
    commit: str | None = None
    """The workspace starts from this, or else from nothing."""
    before: dict[str, str] = {}
    files: dict[str, str] = {}
    deleted: tuple[str, ...] = ()

    @property
    def right(self) -> tuple[str, ...]:
        return tuple(map(str.lower, [self.expect] if isinstance(self.expect, str) else self.expect))


class Cases(Written, frozen=True):
    role: str
    case: tuple[Case, ...]


class Posed(Record, frozen=True):
    """A case that is ready to be asked."""

    id: str
    right: tuple[str, ...]
    labelled_by: str
    commit: str
    shown: bytes
    """The role's own typed case."""


class RatchetEvent(Record, frozen=True, tag=True):
    pass


class TrialBegun(RatchetEvent, frozen=True):
    role: str
    agents: tuple[str, ...]
    cases: tuple[Posed, ...]
    templates: dict[Side, str]


class Sampled(RatchetEvent, frozen=True):
    agent: str
    case: str
    side: Side
    number: int
    verdict: str | None
    failure: str = ""
    """Why there is no verdict, through no fault of the prompt."""


RatchetingEvent = TrialBegun | Sampled


@dataclass(slots=True)
class Cell:
    agent: str
    case: Posed
    samples: dict[tuple[Side, int], Sampled] = field(default_factory=dict)

    def verdicts(self, side: Side) -> list[str]:
        taken = (self.samples.get((side, number)) for number in range(SAMPLES))
        return [sample.verdict for sample in taken if sample and sample.verdict]

    def is_right(self, side: Side) -> bool:
        verdicts = self.verdicts(side)
        return 2 * sum(verdict in self.case.right for verdict in verdicts) > len(verdicts)

    @property
    def is_disputed(self) -> bool:
        first = (self.samples.get((side, 0)) for side in SIDES)
        return len({each.verdict in self.case.right for each in first if each and each.verdict}) == 2

    @property
    def wanted(self) -> list[tuple[Side, int]]:
        """The samples that it still lacks."""
        needed = ((side, number) for number in range(SAMPLES if self.is_disputed else 1) for side in SIDES)
        return [each for each in needed if each not in self.samples or not self.samples[each].verdict]

    @property
    def failure(self) -> str:
        return next((sample.failure for sample in self.samples.values() if sample.failure), "")

    @property
    def outcome(self) -> Outcome:
        if self.wanted:
            return "set_apart" if self.failure else "pending"
        was, now = map(self.is_right, SIDES)
        return "unchanged" if was == now else "fixed" if now else "regressed"


@dataclass(slots=True)
class Ratchet:
    trial: TrialBegun | None = None
    cells: dict[tuple[str, str], Cell] = field(default_factory=dict)

    def apply(self, event: RatchetEvent) -> None:
        match event:
            case TrialBegun():
                self.trial = event
                self.cells = {(agent, c.id): Cell(agent, c) for c in event.cases for agent in event.agents}
            case Sampled():
                self.cells[event.agent, event.case].samples[event.side, event.number] = event

    def having(self, outcome: Outcome) -> list[Cell]:
        return [cell for cell in self.cells.values() if cell.outcome == outcome]

    @property
    def verdict(self) -> Verdict:
        """A cell that was set apart may hide a regression, so nothing wins over one."""
        if self.having("regressed"):
            return "loses"
        if self.having("set_apart") or self.having("pending"):
            return "incomplete"
        return "wins" if self.having("fixed") else "ties"
