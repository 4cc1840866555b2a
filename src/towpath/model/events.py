"""The facts in a journal. They are the only state: everything shown is a fold of them.

Names and fields are the stored format. A new field needs a default; anything else needs a migration.
"""

from typing import Literal

from towpath.model import Record
from towpath.model.actions import ActingEvent
from towpath.model.archive import Archived, SetbacksSeen
from towpath.model.audit import AuditingEvent
from towpath.model.config import Command, Config, Lane, Phase, Policy
from towpath.model.decisions import Answer, Decision, Fact
from towpath.model.discussion import ChangeSettled, Discussed
from towpath.model.errors import Problem
from towpath.model.evidence import Entry, Evidence, Fault, Patch, Receipt
from towpath.model.final_review import FinalReviewEvent
from towpath.model.loops import LoopingEvent, Until
from towpath.model.paid import MoneyHeld
from towpath.model.plan import Plan, Task
from towpath.model.plan_review import PlanReviewEvent
from towpath.model.program import ProgramEvents
from towpath.model.ratchet import RatchetingEvent
from towpath.model.repositories import Origin
from towpath.model.shipping import ShippingEvent
from towpath.model.team import TeamingEvent
from towpath.model.thinking import CodeMapped
from towpath.model.turns import Conversation, Report

Kind = Literal["build", "eval", "loop", "team", "plan", "audit", "plan_review"]
Ending = Literal["interrupted", "waiting", "done", "failed", "cancelled"]
OVER = ("done", "failed", "cancelled")
"""The endings that are an outcome, and not a pause."""


class Event(Record, frozen=True, tag=True):
    pass


class RunStarted(Event, frozen=True):
    run: str
    version: str
    goal: str
    base: str
    base_name: str
    branch: str
    config: Config
    unattended: bool = False
    plan: Plan | None = None
    under_review: str | None = None
    """The head of somebody else's work. Such a run only judges it, and makes no branch."""
    overrides: dict[str, float] = {}
    """Limits from the command line, which outrank the config's."""
    kind: Kind = "build"
    lane: Lane | None = None
    """The owner's choice. With none, the first turn chooses."""
    subject: str = ""
    """The file that the run is about, or is to write."""
    until: Until | None = None
    deliverables: tuple[str, ...] = ()
    """Globs of the specs, plans and scripts that are wanted for themselves."""
    home: str = ""
    """The name of this repository, in a project of several."""
    others: dict[str, Origin] = {}

    @property
    def makes_branch(self) -> bool:
        return self.kind in ("build", "loop", "team") and not self.under_review

    @property
    def is_planned(self) -> bool:
        """Its work is laid out in one plan, the owner's or a planner's."""
        return self.kind in ("build", "plan") and not self.under_review


class RunResumed(Event, frozen=True):
    version: str
    config: Config
    overrides: dict[str, float]
    differences: tuple[str, ...] = ()


class RunStopped(Event, frozen=True):
    state: Ending
    problem: Problem | None = None
    exit_status: int = 0


class CancelRequested(Event, frozen=True):
    pass


class Noted(Event, frozen=True):
    """Something that the owner should know, and that changes nothing."""

    text: str
    task: str | None = None


class Recorded(Event, frozen=True):
    """Something that varies, as it was when a phase first read it."""

    key: str
    value: bytes


class Documented(Event, frozen=True):
    """The latest version of a phase's result, as two blobs: Markdown for people, and the record itself."""

    name: str
    text: str
    data: str


class BaseProved(Event, frozen=True):
    receipts: dict[str, str]
    failing: tuple[str, ...] = ()
    """Tests that already fail, and whole checks that the owner excused."""


class PlanAdopted(Event, frozen=True):
    """It replaces every task that has not landed."""

    key: str
    tasks: tuple[Task, ...]
    commands: dict[str, Command] = {}
    health: tuple[str, ...] = ()


class TaskAdded(Event, frozen=True):
    """One that no plan foresaw."""

    added: Task


class TurnStarted(Event, frozen=True):
    key: str
    role: str
    agent: str
    usd: float
    job: str
    """The blob that holds the whole job, prompt and all."""
    task: str | None = None
    generation: int = 0


class TurnExtended(Event, frozen=True):
    key: str
    usd: float


class TurnEnded(Event, frozen=True):
    key: str
    report: Report
    commit: str
    seconds: float
    transcript: str


class AgentParked(Event, frozen=True):
    agent: str
    until: float
    why: str


class CheckEnded(Event, frozen=True):
    receipt: Receipt
    task: str | None = None
    left: str | None = None
    """The tree that a generator left."""


class FlakesSeen(Event, frozen=True):
    tests: tuple[str, ...]


class AttemptStarted(Event, frozen=True):
    """All that varies about an attempt, fixed when it begins."""

    task: str
    serial: int
    """Counts every round of the task, the free ones too."""
    number: int
    start: Patch
    """The branch's tip, and the earlier work on top of it."""
    faults: tuple[Fault, ...] = ()
    notes: tuple[str, ...] = ()
    settled: tuple[str, ...] = ()
    conversation: tuple[str, Conversation] | None = None
    """The one to continue, with the agent that held it."""


class CoderReplied(Event, frozen=True):
    task: str
    agent: str
    conversation: Conversation | None = None
    summary: str = ""
    denials: tuple[str, ...] = ()


class Assessed(Event, frozen=True):
    """A patch got as far as its review, whatever came of that."""

    task: str
    evidence: Evidence


class AttemptEnded(Event, frozen=True):
    """It did not land. With no fault it was free: the coder asked, or was told something."""

    task: str
    faults: tuple[Fault, ...] = ()


class TaskLanded(Event, frozen=True):
    task: str
    entry: Entry
    evidence: Evidence


class TaskBlocked(Event, frozen=True):
    task: str
    reason: str


class TaskSkipped(Event, frozen=True):
    task: str
    reason: str = ""
    """Why we set it aside. With none, the owner did."""


class TaskReopened(Event, frozen=True):
    task: str


class TaskTold(Event, frozen=True):
    task: str
    note: str


class TasksUndone(Event, frozen=True):
    """They start again from nothing. Their work stays under its refs."""

    tasks: tuple[str, ...]
    plan_too: bool = False


class BranchRebuilt(Event, frozen=True):
    """A task that is no longer among the entries is no longer landed."""

    entries: tuple[Entry, ...]
    why: str
    adopted: tuple[str, ...] = ()
    """The owner's commits, as they made them."""


class EntryAdded(Event, frozen=True):
    entry: Entry
    why: str


class EntryChecked(Event, frozen=True):
    commit: str
    receipts: tuple[str, ...]


class HeadProved(Event, frozen=True):
    commit: str
    receipts: tuple[str, ...]


BranchEvent = BaseProved | FlakesSeen | BranchRebuilt | EntryAdded | EntryChecked | HeadProved | ShippingEvent


class Elsewhere(Event, frozen=True):
    """It happened in another of the project's repositories."""

    repo: str
    event: BranchEvent


class DecisionOpened(Event, frozen=True):
    id: str
    decision: Decision


class DecisionAnswered(Event, frozen=True):
    id: str
    answer: Answer


class AnswerRevoked(Event, frozen=True):
    id: str
    by: str


class PolicySet(Event, frozen=True):
    policy: Policy
    phase: Phase | None = None


class NoticeSent(Event, frozen=True):
    key: str
    error: str | None = None


class RunCreated(Event, frozen=True):
    run: str
    root: bytes = b""
    """The checkout in which it was started."""


class BaseChecked(Event, frozen=True):
    """A receipt that later runs may reuse. A red one holds only while the machine is as it was."""

    receipt: Receipt
    machine: str


class FactRecorded(Event, frozen=True):
    fact: Fact


class FactRetired(Event, frozen=True):
    id: str


RunEvent = (
    RunStarted
    | RunResumed
    | RunStopped
    | CancelRequested
    | Noted
    | Recorded
    | Documented
    | BaseProved
    | PlanAdopted
    | TurnStarted
    | TurnExtended
    | MoneyHeld
    | TurnEnded
    | AgentParked
    | CheckEnded
    | FlakesSeen
    | AttemptStarted
    | CoderReplied
    | Assessed
    | AttemptEnded
    | TaskLanded
    | TaskBlocked
    | TaskSkipped
    | TaskReopened
    | TaskTold
    | TasksUndone
    | BranchRebuilt
    | EntryChecked
    | HeadProved
    | DecisionOpened
    | DecisionAnswered
    | AnswerRevoked
    | PolicySet
    | NoticeSent
    | TaskAdded
    | FinalReviewEvent
    | Archived
    | ProgramEvents
    | EntryAdded
    | Elsewhere
    | Discussed
    | ChangeSettled
    | LoopingEvent
    | RatchetingEvent
    | ActingEvent
    | TeamingEvent
    | PlanReviewEvent
    | ShippingEvent
)
ProjectEvent = (
    RunCreated | CodeMapped | BaseChecked | FactRecorded | FactRetired | SetbacksSeen | AuditingEvent
)
