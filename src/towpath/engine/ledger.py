"""A run's journal together with its fold. Any process may hold one; only the driver holds the lock."""

import fcntl
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from towpath.engine.project import Project
from towpath.git import Repository
from towpath.journal import Journal
from towpath.model import fold
from towpath.model.errors import BadInput, Refused
from towpath.model.events import BranchEvent, Elsewhere, RunCreated, RunEvent, RunStarted, TaskAdded
from towpath.model.sides import Side
from towpath.model.state import State

DECODER: msgspec.msgpack.Decoder[RunEvent] = msgspec.msgpack.Decoder(RunEvent)


class Ledger:
    def __init__(self, project: Project, run: str, journal: Journal[RunEvent] | None = None) -> None:
        self.project, self.repo, self.id = project, project.repo, run
        self.directory = project.run_directory(run)
        self.listeners: list[Callable[[RunEvent, float], None]] = []
        self.outside_events = 0
        """How many came from other processes since this one began to read."""
        self._journal = journal or self.open_journal()
        events = self._journal.unread()
        if not events or not isinstance(first := events[0][0], RunStarted):
            message = f"The journal of run {run} has lost its beginning."
            raise Refused("journal_unusable", message, fix='Start again with `towpath run "GOAL"`.')
        self.state = State(first, events[0][1])
        self.state.sides.update({name: Side(self.state, name) for name in first.others})
        self.whole = self
        self._sides: dict[str, Ledger] = {}
        for event, at in events[1:]:
            fold.apply(self.state, event, at)

    @classmethod
    def find(cls, run: str | None) -> Self:
        project = Project.here()
        return cls(project, project.find_run(run))

    @classmethod
    def create(
        cls, project: Project, started: RunStarted, first: Callable[[Self], Iterable[RunEvent]] = lambda _: ()
    ) -> Self:
        """No `resume` finds it until its first events, and so all that the owner asked for, are recorded."""
        with project.journal.exclusive():
            directory = project.run_directory(started.run)
            directory.mkdir(parents=True)
            os.mkfifo(directory / "wake", 0o600)
            journal = Journal(directory / "journal.db", DECODER)
            with journal.exclusive():
                journal.append([started])
                ledger = cls(project, started.run, journal)
                ledger.record(*first(ledger))
            project.record(RunCreated(started.run, os.fsencode(project.repo.root)))
        return ledger

    @property
    def lines(self) -> list["Ledger"]:
        return [self.line(line.repo) for line in self.state.lines]

    def line(self, repo: str | None) -> "Ledger":
        """The same journal, as it looks from one of the project's repositories."""
        if repo not in self.state.sides:
            return self.whole
        if repo not in self._sides:
            self._sides[repo] = SideLedger(self.whole, repo)
        return self._sides[repo]

    def close(self) -> None:
        self._journal.close()

    def open_journal(self) -> Journal[RunEvent]:
        """One more reader, from the first event."""
        return Journal(self.directory / "journal.db", DECODER)

    def refresh(self) -> None:
        self.outside_events += self._fold()

    def record(self, *events: RunEvent) -> None:
        with self.exclusive():
            self._journal.append(events)
            self._fold()

    @contextmanager
    def exclusive(self) -> Iterator[State]:
        """The state is current, and stays so: what is recorded here is conditional on it."""
        with self._journal.exclusive():
            self.refresh()
            yield self.state

    @contextmanager
    def commanding(self) -> Iterator[State]:
        """Record an owner's command, and wake the driver if there is one."""
        with self.exclusive() as state:
            self.project.require_owner()
            if state.cancelled:
                message = f"Run {self.id} was cancelled."
                raise Refused("run_cancelled", message, fix=f'towpath run "GOAL" --on {self.id}')
            yield state
        with suppress(OSError), self.wake_pipe() as pipe:
            os.write(pipe, b".")

    @contextmanager
    def wake_pipe(self) -> Iterator[int]:
        pipe = os.open(self.directory / "wake", os.O_RDWR | os.O_NONBLOCK)
        try:
            yield pipe
        finally:
            os.close(pipe)

    @property
    def is_driven(self) -> bool:
        with (self.directory / "lock").open("a") as lock:
            return not _take(lock.fileno(), fcntl.LOCK_SH)

    @contextmanager
    def driving(self) -> Iterator[None]:
        with (self.directory / "lock").open("a") as lock:
            while not _take(lock.fileno(), fcntl.LOCK_EX):
                if self.is_driven:  # Otherwise it was only somebody looking.
                    message = f"Another Towpath is driving run {self.id}."
                    raise Refused("run_busy", message, fix=f"towpath log {self.id} --follow")
                time.sleep(0.01)
            self.refresh()
            yield

    @property
    def run_state(self) -> str:
        if self.is_driven:
            return "running"
        self.refresh()
        return self.state.stop.state if self.state.stop else "interrupted"

    def _fold(self) -> int:
        unread = self._journal.unread()
        for event, at in unread:
            fold.apply(self.state, event, at)
            for listener in self.listeners:
                listener(event, at)
        return len(unread)


class SideLedger(Ledger):
    """What is recorded here about a branch, or as a new task, belongs to this repository."""

    def __init__(self, whole: Ledger, name: str) -> None:
        vars(self).update(vars(whole))
        self.name, self.state, self.project = name, whole.state.sides[name], copy(whole.project)
        try:
            self.repo = Repository.discover(Path(self.state.config.repositories[name].path))
        except BadInput as error:
            fix = f"Put it back, or mend its path in towpath.toml and `towpath resume {self.id}`."
            raise Refused("repository_missing", f"The repository {name} is gone: {error}", fix=fix) from error
        self.project.repo = self.repo

    def refresh(self) -> None:
        self.whole.refresh()

    def record(self, *events: RunEvent) -> None:
        self.whole.record(*map(self._addressed, events))

    def _addressed(self, event: RunEvent) -> RunEvent:
        if isinstance(event, TaskAdded):
            return TaskAdded(replace(event.added, repo=event.added.repo or self.name))
        return Elsewhere(self.name, event) if isinstance(event, BranchEvent) else event


def _take(lock: int, mode: int) -> bool:
    try:
        fcntl.flock(lock, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
