"""The merge queue. Each candidate is tested on top of those ahead that have not failed, side by side."""

import asyncio
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

from towpath.engine.run import Run, abandon
from towpath.model.events import TaskLanded
from towpath.model.evidence import Entry, Evidence, Fault
from towpath.phases.build import branch
from towpath.phases.build.head import vet_owner
from towpath.phases.build.merging import combine, conflict, migration_clash
from towpath.phases.build.schedule import is_buildable
from towpath.phases.judge.change import Change
from towpath.phases.judge.suite import Suite
from towpath.phases.launch import TOWPATH
from towpath.project.style import subject

URGENT = 1e6
"""A check that would land something goes before one that would not."""
CLOSING = re.compile(
    r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b[:\s]*(?=\S*(?:#|\bGH-|/issues/|/pull/)\d)"
)
"""In a commit's message, this has GitHub close what follows it."""


@dataclass
class Trial:
    """One candidate on top of one commit."""

    onto: str
    commit: str | None = None
    faults: list[Fault] = field(default_factory=list)
    receipts: tuple[str, ...] = ()
    work: asyncio.Task[None] = field(init=False)

    @property
    def has_failed(self) -> bool:
        return self.work.done() and bool(self.faults or self.work.exception())


@dataclass(eq=False)
class Candidate:
    change: Change
    evidence: Evidence
    outcome: asyncio.Future[list[Fault]]
    trial: Trial | None = None


class MergeQueue:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.line: list[Candidate] = []
        self._trials: set[asyncio.Task[None]] = set()

    async def land(self, change: Change, evidence: Evidence) -> list[Fault]:
        """Gives the reasons for which it did not land."""
        candidate = Candidate(change, evidence, asyncio.get_running_loop().create_future())
        self.line.append(candidate)
        self.run.nudge()
        try:
            return await candidate.outcome
        finally:
            self._leave(candidate)

    async def serve(self) -> None:
        try:
            while True:
                self._stack()
                first = self.line[0] if self.line else None
                if first and first.trial and first.trial.work.done():
                    await self._settle(first, first.trial)
                else:
                    await self.run.changed()
        finally:
            await abandon(*self._trials)

    def _stack(self) -> None:
        """Start a trial for whoever has none on the right commit, as far as there are slots to run them."""
        onto, room = self.run.state.tip, self.run.slots.size
        for candidate in self.line:
            trial = candidate.trial
            if trial and trial.onto != onto:
                trial.work.cancel()
                trial = candidate.trial = None
            if trial is None:
                if room <= 0:
                    return
                trial = candidate.trial = self._start(candidate, onto)
            if trial.has_failed:
                continue
            room -= not trial.work.done()
            if trial.commit is None:
                return
            onto = trial.commit

    def _start(self, candidate: Candidate, onto: str) -> Trial:
        trial = Trial(onto)
        trial.work = asyncio.ensure_future(self._try(candidate, trial))
        self._trials.add(trial.work)
        trial.work.add_done_callback(self._trials.discard)
        trial.work.add_done_callback(lambda _: self.run.nudge())
        return trial

    async def _try(self, candidate: Candidate, trial: Trial) -> None:
        run, change = self.run, candidate.change
        merged = await combine(run, change.task.id, change.patch, trial.onto)
        if fault := conflict(merged.conflicts) if merged.conflicts else migration_clash(change, trial.onto):
            trial.faults = [fault]
            return
        if merged.tree == run.repo.tree_of(trial.onto):
            trial.faults = [Fault("empty", "all of its change is on the branch already")]
            return
        author = run.repo.identity() or TOWPATH
        trial.commit = run.repo.commit(merged.tree, [trial.onto], self._message(candidate), author)
        run.nudge()
        suite = self._suite(candidate)
        verdicts = await suite.all(trial.commit)
        trial.receipts = tuple(dict.fromkeys(verdict.receipt.key for verdict in verdicts))
        where = "it passes alone, but together with the work that has landed "
        trial.faults = [suite.fault(verdict, where) for verdict in verdicts if not verdict.passed]

    def _suite(self, candidate: Candidate) -> Suite:
        """The checks that hold once it has landed, with those that it stands on."""
        ahead = takewhile(lambda other: other is not candidate, self.line)
        beneath = [other.evidence for other in ahead if other.trial and not other.trial.has_failed]
        work = [*self.run.state.landed, *beneath, candidate.evidence]
        suite = Suite.after(self.run, work, candidate.change, candidate.evidence.wide)
        return replace(suite, urgency=URGENT * (1 + 1 / (1 + len(beneath))))

    async def _settle(self, candidate: Candidate, trial: Trial) -> None:
        """The first in line was tried on the tip itself, so its outcome is final unless the tip moved."""
        run, task = self.run, candidate.change.task.id
        if branch.adopt(run.ledger):
            await vet_owner(run)
            return
        error = trial.work.exception()
        with run.ledger.exclusive() as state:
            if state.tip != trial.onto:
                return
            progress = state.tasks[task]
            is_wanted = progress.attempt and is_buildable(state, progress)
            if trial.commit and is_wanted and not (error or trial.faults):
                run.record(TaskLanded(task, Entry(trial.commit, task, trial.receipts), candidate.evidence))
        branch.move(run.ledger)
        self._leave(candidate)
        if error and not candidate.outcome.done():
            candidate.outcome.set_exception(error)
        elif not candidate.outcome.done():
            candidate.outcome.set_result(trial.faults)

    def _leave(self, candidate: Candidate) -> None:
        if candidate in self.line:
            self.line.remove(candidate)
            if candidate.trial:
                candidate.trial.work.cancel()
            self.run.nudge()

    def _message(self, candidate: Candidate) -> str:
        task = candidate.change.task
        trailers = f"Towpath-Task: {task.id}\nTowpath-Agent: {candidate.evidence.agent}"
        title, owners = subject(task.title, self._recent_subjects), self.run.state.started.plan
        if not (owners and task in owners.tasks):
            title = CLOSING.sub(lambda found: f"{found[0].rstrip()} issue ", title)
        return f"{title}\n\n{trailers}"

    @cached_property
    def _recent_subjects(self) -> list[str]:
        return self.run.repo.subjects(self.run.state.started.base, 30)
