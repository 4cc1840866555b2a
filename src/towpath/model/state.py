"""The fold of a run's events."""

from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import count

from towpath.model import events as e
from towpath.model.config import Command, Phase, Policy
from towpath.model.decisions import Answer, Decision
from towpath.model.evidence import Entry, Evidence, Receipt
from towpath.model.money import Accounts
from towpath.model.tasks import Progress, Status


@dataclass(slots=True)
class Asked:
    id: str
    decision: Decision
    opened_at: float
    answer: Answer | None = None
    revoked: int = 0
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
        self.tasks: dict[str, Progress] = {}
        self.accounts = Accounts()
        self.parked: dict[str, e.AgentParked] = {}
        self.checks: dict[str, e.CheckEnded] = {}
        self.flaky: set[str] = set()
        self.entries: list[Entry] = []
        self.known_commits = {started.base}
        self.head: e.HeadProved | None = None
        self.decisions: dict[str, Asked] = {}
        self.policies: dict[Phase | None, Policy] = {}
        self.notified: set[str] = set()

    @property
    def tip(self) -> str:
        return self.entries[-1].commit if self.entries else self.started.base

    @property
    def ceiling(self) -> float:
        return self.overrides.get("usd", self.config.limits.usd)

    @property
    def open_decisions(self) -> list[Asked]:
        return [asked for asked in self.decisions.values() if asked.is_open]

    @property
    def landed(self) -> list[Evidence]:
        on_branch = (self.tasks[entry.task].evidence for entry in self.entries if entry.task)
        return [evidence for evidence in on_branch if evidence]

    @property
    def commands(self) -> dict[str, Command]:
        return self.commands_at(None)

    def commands_at(self, last: Entry | None) -> dict[str, Command]:
        """The owner's commands outrank the plan's, and those outrank the ones that tasks brought."""
        declared = (self.plan.commands if self.plan else {}) | self.config.commands
        if "test" in declared:
            return declared
        brought: dict[str, Command] = {}
        for entry in self.entries:
            if entry.task and (evidence := self.tasks[entry.task].evidence):
                brought |= evidence.commands
            if last and entry.commit == last.commit:
                break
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
        found: dict[str, tuple[Status, str | None]] = {}
        needs = {name: progress.task.needs for name, progress in self.tasks.items()}
        for name in TopologicalSorter(needs).static_order():
            progress = self.tasks[name]
            found[name] = progress.status, progress.reason
            if progress.status not in ("pending", "running"):
                continue
            lost = [need for need in needs[name] if found[need][0] in ("blocked", "skipped")]
            if lost:
                status = found[lost[0]][0]
                found[name] = status, f"needs {lost[0]}, which is {status}"
            elif name in asking:
                found[name] = "waiting", f"{asking[name].id}: {asking[name].decision.question}"
        return {name: found[name] for name in self.tasks}

    def dependants(self, tasks: Iterable[str]) -> list[str]:
        """These tasks, and all that need them."""
        found = set(tasks)
        needs = {name: progress.task.needs for name, progress in self.tasks.items()}
        for name in TopologicalSorter(needs).static_order():
            if found.intersection(needs[name]):
                found.add(name)
        return [name for name in self.tasks if name in found]

    def apply(self, event: e.RunEvent, at: float) -> None:
        self.changed_at = at
        match event:
            case e.CheckEnded():
                self.checks[event.receipt.key] = event
            case e.TurnStarted():
                self.accounts.open(event)
            case e.TurnEnded():
                self.accounts.settle(event)
                turn = self.accounts.started[event.key]
                if turn.role == "coder" and turn.task in self.tasks:
                    self.tasks[turn.task].save(event.commit)
            case e.AttemptStarted():
                self.tasks[event.task].begin(event)
            case e.CoderReplied():
                self.tasks[event.task].reply = event
            case e.Assessed():
                self.tasks[event.task].evidence = event.evidence
            case e.AttemptEnded():
                self.tasks[event.task].end(event.faults)
            case e.TaskLanded():
                progress = self.tasks[event.task]
                progress.status, progress.evidence = "landed", event.evidence
                self.entries.append(event.entry)
                self.known_commits.add(event.entry.commit)
                self._follow_up(progress)
            case e.TurnExtended():
                self.accounts.reserved[event.key] = event.usd
            case e.TaskBlocked():
                self.tasks[event.task].block(event.reason)
            case e.BranchRebuilt():
                self._rebuild(event)
            case e.EntryChecked():
                self.entries = [
                    Entry(entry.commit, entry.task, event.receipts) if entry.commit == event.commit else entry
                    for entry in self.entries
                ]
            case e.HeadProved():
                self.head = event
            case e.FlakesSeen():
                self.flaky.update(event.tests)
            case e.AgentParked():
                self.parked[event.agent] = event
            case e.Noted():
                self.notes[event] = None
            case e.NoticeSent():
                self.notified.add(event.key)
            case e.BaseProved():
                self.base = event
                self._supersede(asked for asked in self.open_decisions if asked.decision.phase == "setup")
            case e.PlanAdopted():
                self._adopt(event)
            case e.DecisionOpened():
                if event.decision.phase != "build":  # A phase has one gate, so this revises the last.
                    self._supersede(
                        a for a in self.decisions.values() if a.decision.phase == event.decision.phase
                    )
                self.decisions[event.id] = Asked(event.id, event.decision, at)
            case e.RunResumed():
                self.stop, self.config, self.overrides = None, event.config, event.overrides
            case e.RunStopped():
                self.stop = event
                self.failures += event.state == "failed"
                if not self.base:
                    self.checks.clear()  # The owner may mend the machine, so the base is tried afresh.
                if event.state == "cancelled":
                    self._supersede(self.open_decisions)
            case _:
                self._obey(event)

    def _obey(self, command: e.RunEvent) -> None:
        match command:
            case e.DecisionAnswered():
                asked = self.decisions[command.id]
                asked.answer = command.answer
                if asked.revoked and asked.decision.task in self.tasks:
                    words = command.answer.words(asked.decision)
                    self._tell(
                        asked.decision.task, f"Follow the new answer: {words}\n{asked.decision.question}"
                    )
            case e.AnswerRevoked():
                asked = self.decisions[command.id]
                asked.answer = None
                asked.revoked += 1
                self.epoch += asked.decision.task is None
                self._reopen()
            case e.TaskTold():
                self._tell(command.task, command.note)
            case e.TaskReopened():
                self.tasks[command.task].reopen()
                self._reopen()
            case e.TaskSkipped():
                progress = self.tasks[command.task]
                progress.status, progress.reason = "skipped", "the owner skipped it"
                self._drop_questions([command.task])
                self._reopen()
            case e.TasksUndone():
                for name in command.tasks:
                    self.tasks[name].start_over()
                self._drop_questions(command.tasks)
                if command.plan_too:
                    self.plan = None
                    self.plans_undone += 1
                self.epoch += 1
                self._reopen()
            case e.PolicySet():
                if command.phase is None:
                    self.policies.clear()
                self.policies[command.phase] = command.policy
            case e.CancelRequested():
                self.cancelled = True

    def _reopen(self) -> None:
        """There is work again, so the run is no longer at its end."""
        if self.stop and self.stop.state in ("done", "failed"):
            self.stop = None

    def _tell(self, task: str, note: str) -> None:
        self.tasks[task].notes.append(note)
        self._follow_up(self.tasks[task])

    def _follow_up(self, progress: Progress) -> None:
        if progress.status == "landed" and progress.unheard:
            names = (f"{progress.id}-fix{number}" for number in count(1))
            fix = progress.fix(next(name for name in names if name not in self.tasks))
            self.tasks[fix.id] = Progress(fix)
            self._reopen()

    def _adopt(self, plan: e.PlanAdopted) -> None:
        earlier, self.plan = self.tasks, plan
        self.tasks = {name: progress for name, progress in earlier.items() if progress.status == "landed"}
        self._drop_questions(earlier.keys() - self.tasks.keys())
        serial = max((progress.serial for progress in earlier.values()), default=0)
        self.tasks |= {
            task.id: Progress(task, serial=serial) for task in plan.tasks if task.id not in self.tasks
        }

    def _rebuild(self, event: e.BranchRebuilt) -> None:
        for task in {entry.task for entry in self.entries} - {entry.task for entry in event.entries}:
            if task:
                self.tasks[task].status = "pending"
        self.entries = list(event.entries)
        self.known_commits.update(event.adopted, (entry.commit for entry in event.entries))

    def _drop_questions(self, tasks: Iterable[str]) -> None:
        gone = set(tasks)
        self._supersede(asked for asked in self.open_decisions if asked.decision.task in gone)

    def _supersede(self, decisions: Iterable[Asked]) -> None:
        for asked in decisions:
            asked.superseded = True
