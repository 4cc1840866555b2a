"""Where a run stands, and what follows from that. Only `fold` changes it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import TopologicalSorter

from towpath.model import events as e
from towpath.model.actions import Errands
from towpath.model.archive import Archived
from towpath.model.config import Command, Phase, Policy
from towpath.model.decisions import Answer, Decision
from towpath.model.discussion import Discussion
from towpath.model.evidence import Entry, Evidence, Receipt
from towpath.model.final_review import FinalReview
from towpath.model.loops import Loop
from towpath.model.money import Accounts
from towpath.model.plan_review import PlanReview
from towpath.model.program import Program
from towpath.model.ratchet import Ratchet
from towpath.model.shipping import Shipment, Shipping
from towpath.model.tasks import Progress, Status
from towpath.model.team import Team


@dataclass(slots=True)
class Asked:
    id: str
    decision: Decision
    opened_at: float
    answer: Answer | None = None
    revoked: int = 0
    former: Answer | None = None
    """The answer that was taken back last."""
    superseded: bool = False

    @property
    def is_open(self) -> bool:
        return self.answer is None and not self.superseded


class State:
    def __init__(self, started: e.RunStarted, at: float) -> None:
        self.started, self.started_at, self.changed_at = started, at, at
        self.id, self.config, self.overrides = started.run, started.config, started.overrides
        self.stop: e.RunStopped | None = None
        self.cancelled = False
        self.failures = 0
        self.epoch = 0
        """Rises when the owner takes back something on which work in flight may rest."""
        self.notes: dict[e.Noted, None] = {}
        self.base: e.BaseProved | None = None
        self.plan: e.PlanAdopted | None = None
        self.plans_undone = 0
        self.recorded: dict[str, bytes] = {}
        self.documents: dict[str, e.Documented] = {}
        self.tasks: dict[str, Progress] = {}
        self.accounts = Accounts()
        self.parked: dict[str, e.AgentParked] = {}
        self.rests: Counter[str] = Counter()
        """How often each agent has been parked since it last finished a turn."""
        self.checks: dict[str, e.CheckEnded] = {}
        self.flaky: set[str] = set()
        self.entries: list[Entry] = []
        self.known_commits = {started.base}
        self.head: e.HeadProved | None = None
        self.decisions: dict[str, Asked] = {}
        self.policies: dict[Phase | None, Policy] = {}
        self.notified: set[str] = set()
        self.shipping = Shipping()
        self.final = FinalReview()
        self.archives: dict[str, Archived] = {}
        self.program = Program()
        self.whole = self
        self.repo: str | None = None
        self.sides: dict[str, State] = {}
        """The run as it looks from each other repository of the project. See `sides.py`."""
        self.discussion = Discussion()
        self.loop, self.errands = Loop(), Errands()
        self.team = Team()
        self.ratchet = Ratchet()
        self.reviews: dict[str, PlanReview] = {}

    @property
    def name(self) -> str:
        return self.repo or self.started.home

    @property
    def lines(self) -> list["State"]:
        """The view from this repository, and from each other one that has tasks or may get some."""
        if not self.sides or self.started.under_review:
            return [self]
        planned = self.started.plan.tasks if self.started.plan else ()
        named = {task.repo for task in (*planned, *(its.task for its in self.tasks.values()))}
        is_open = not named and self.started.kind == "build"
        sides = (side for name, side in self.sides.items() if name in named or side.entries or is_open)
        return [self.whole, *sides]

    def line(self, repo: str | None) -> "State":
        return self.sides.get(repo or "", self.whole)

    def owns(self, task: str) -> bool:
        return not self.sides or self.line(self.tasks[task].task.repo) is self

    def keyed(self, key: str) -> str:
        """For a step that each repository takes for itself."""
        return f"{self.repo}.{key}" if self.repo else key

    def hear(self, event: e.RunEvent) -> None:
        """A side keeps up with the whole run."""

    @property
    def tip(self) -> str:
        return self.entries[-1].commit if self.entries else self.started.base

    @property
    def shipment(self) -> Shipment:
        return self.shipping.branches[self.started.branch]

    @property
    def ceiling(self) -> float:
        return self.overrides.get("usd", self.config.limits.usd)

    @property
    def open_decisions(self) -> list[Asked]:
        return [asked for asked in self.decisions.values() if asked.is_open]

    @property
    def held(self) -> set[str]:
        """The tasks that rest on an open decision."""
        return set(self.dependants(filter(None, (asked.decision.task for asked in self.open_decisions))))

    @property
    def landed(self) -> list[Evidence]:
        on_branch = (self.tasks[entry.task].evidence for entry in self.entries if entry.task)
        return [evidence for evidence in on_branch if evidence]

    @property
    def commands(self) -> dict[str, Command]:
        return self.commands_with(self.landed)

    def commands_with(self, work: Iterable[Evidence]) -> dict[str, Command]:
        """The owner's commands outrank the plan's, and those outrank the ones that tasks brought."""
        declared = (self.plan.commands if self.plan else {}) | self.program.commands | self.config.commands
        if "test" in declared:
            return declared
        brought = {name: command for evidence in work for name, command in evidence.commands.items()}
        return brought | declared

    @property
    def excused(self) -> set[str]:
        """What failed on the base, and has not been mended since."""
        failing = set(self.base.failing if self.base else ())
        return failing and failing.difference(*(evidence.fixed for evidence in self.landed))

    def receipts(self, keys: Iterable[str]) -> list[Receipt]:
        return [self.checks[key].receipt for key in keys]

    def ref(self, name: str) -> str:
        return f"refs/towpath/{self.id}/{name}"

    def work_ref(self, task: str, serial: int) -> str:
        return self.ref(f"work/{task}/{serial}")

    def generation(self, task: str | None) -> int:
        """Rises when the owner asks for another try at a task, or at a run that failed."""
        return self.tasks[task].generation if task in self.tasks else self.failures

    def policy(self, phase: Phase) -> Policy:
        from_flag: Policy = "recommended" if self.started.unattended else "ask"
        live = self.policies.get(phase) or self.policies.get(None)
        return live or self.config.decisions.get(phase, from_flag)

    def standings(self) -> dict[str, tuple[Status, str | None]]:
        """Each task's status and reason. What holds a task holds its dependants, for as long as it does."""
        asking = {asked.decision.task: asked for asked in self.open_decisions}
        found = {name: (progress.status, progress.reason) for name, progress in self.tasks.items()}
        for progress in self._needs_first(name for name in found if found[name][0] in ("pending", "running")):
            name = progress.id
            lost = [need for need in progress.task.needs if found[need][0] in ("blocked", "skipped")]
            if lost:
                status = found[lost[0]][0]
                found[name] = status, f"needs {lost[0]}, which is {status}"
            elif name in asking:
                found[name] = "waiting", f"{asking[name].id}: {asking[name].decision.question}"
            elif progress.status == "running" and self.stop:
                found[name] = "pending", "it goes on when the run does"
        return found

    def dependants(self, tasks: Iterable[str]) -> list[str]:
        """These tasks, and all that need them."""
        if not (found := set(tasks)):
            return []
        for progress in self._needs_first(self.tasks):
            if found.intersection(progress.task.needs):
                found.add(progress.id)
        return [name for name in self.tasks if name in found]

    def _needs_first(self, tasks: Iterable[str]) -> list[Progress]:
        needs = {name: self.tasks[name].task.needs for name in tasks}
        return [self.tasks[name] for name in TopologicalSorter(needs).static_order() if name in needs]
