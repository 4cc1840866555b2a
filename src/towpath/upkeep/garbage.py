"""Free what no run can need. Whatever is in doubt is kept."""

import fcntl
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.model.errors import TowpathError
from towpath.model.events import OVER, RunEvent, TurnEnded, TurnStarted
from towpath.process import Process
from towpath.runners.local import job_directory
from towpath.workspaces import Pool
from towpath.workspaces.disk import locked, remove

DAY = 86_400
BLOB_NAME = re.compile(rb"[0-9a-f]{64}")

Kind = Literal["workspaces", "jobs", "conversations", "transcripts", "reruns"]


@dataclass
class Haul:
    count: int = 0
    bytes: int = 0


@dataclass
class Collection:
    project: Project
    days: float
    dry_run: bool
    freed: dict[Kind, Haul] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)
    """What the owner may have expected to go, and why it did not."""

    def __post_init__(self) -> None:
        self._pool = Pool(self.project.repo, self.project.workspaces)
        self._cutoff = self._blob_cutoff = time.time() - self.days * DAY
        self._released: set[str] = set()
        self._old_blobs: set[str] = set()
        self._needed_blobs: set[str] = set()

    def collect(self) -> None:
        if not self.project.directory.exists():
            return
        with locked(self.project.directory / "gc"):
            for run in self.project.runs:
                if self.project.run_directory(run).exists():
                    self._visit(run)
            self._free_blobs()
            self._free_workspaces()
            self._free_reruns()

    def _visit(self, run: str) -> None:
        try:
            ledger = Ledger(self.project, run)
        except TowpathError as error:
            self._blob_cutoff = 0
            self.kept.append(
                f"All transcripts, as any may be a receipt of run {run}: {error.problem.message}"
            )
            return
        with _undriven(ledger) as is_dead:
            ledger.refresh()
            state = ledger.state
            if is_dead:
                self._free_jobs(ledger)
            else:  # It may have stored a blob that it has yet to record.
                self._blob_cutoff = min(self._blob_cutoff, state.started_at)
                self.kept.append(f"All of run {run}, which is running.")
            ending = state.stop.state if is_dead and state.stop and state.changed_at < self._cutoff else None
            if ending in ("done", "cancelled"):  # A failed run's `retry` goes on with its conversations.
                for conversation in (ledger.directory / "conversations").glob("*"):
                    self._free("conversations", conversation)
            for event, _ in ledger.open_journal().unread():
                own = _own_blob(event, ledger) if ending in OVER else None
                self._needed_blobs |= _blobs_in(event) - {own}
                self._old_blobs |= {own} if own else set()

    def _free_jobs(self, ledger: Ledger) -> None:
        """Work is saved before its job is recorded. Until then, the workspace may be all there is."""
        state, unsaved = ledger.state, 0
        for holder in self._pool.holders():
            run, _, key = holder.partition("/")
            if run != ledger.id:
                continue
            directory = job_directory(ledger.directory, key)
            is_recorded = key in state.accounts.ended or key in state.checks
            if not is_recorded or any(Process(path).alive for path in directory.glob("*/")):
                unsaved += 1
                continue
            if directory.exists():
                self._free("jobs", directory)
            self._released.add(holder)
            if not self.dry_run:
                self._pool.release(holder)
        if unsaved:
            self.kept.append(
                f"The workspaces of run {ledger.id} that may hold unsaved work ({unsaved}). "
                f"`towpath resume {ledger.id}` or `towpath cancel {ledger.id}` saves it."
            )

    def _free_blobs(self) -> None:
        """Equal contents are one blob, so a transcript may also be the output behind a receipt."""
        needed = self._needed_blobs.union(*(_blobs_in(event) for event, _ in self.project.events))
        for path in map(self.project.blobs.path, self._old_blobs - needed):
            with suppress(FileNotFoundError):
                if (found := path.stat()).st_size and found.st_mtime < self._blob_cutoff:
                    self._free("transcripts", path)

    def _free_workspaces(self) -> None:
        pool = self._pool
        held = (pool.leased(holder) for holder in pool.holders() if holder not in self._released)
        numbers = {str(workspace.number) for workspace in held if workspace}
        free = [path for path in pool.directory.glob("[0-9]*") if path.name not in numbers]
        size = sum(map(_size, free)) if self.dry_run else pool.remove_free()
        if size:
            self.freed["workspaces"] = Haul(len(free), size)

    def _free_reruns(self) -> None:
        """What a killed `verify --rerun` left. Only its age tells it from one that is at work."""
        for scratch in self.project.directory.glob("rerun-*"):
            with suppress(FileNotFoundError):
                if scratch.stat().st_mtime < min(self._cutoff, time.time() - DAY):
                    self._free("reruns", scratch)

    def _free(self, kind: Kind, path: Path) -> None:
        haul = self.freed.setdefault(kind, Haul())
        haul.count += 1
        haul.bytes += _size(path)
        if not self.dry_run:
            remove(path)


@contextmanager
def _undriven(ledger: Ledger) -> Iterator[bool]:
    """Whether it has no driver. If so, one that comes meanwhile waits, as for anybody who only looks."""
    with (ledger.directory / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            is_dead = True
        except BlockingIOError:
            is_dead = False
        yield is_dead


def _own_blob(event: RunEvent, ledger: Ledger) -> str | None:
    """The prompt or the transcript of a turn that is over."""
    if isinstance(event, TurnStarted) and event.key in ledger.state.accounts.ended:
        return event.job
    return event.transcript if isinstance(event, TurnEnded) else None


def _blobs_in(event: object) -> set[str]:
    """Found by their shape, so that no list of fields can fall behind the events."""
    return {name.decode() for name in BLOB_NAME.findall(msgspec.json.encode(event))}


def _size(top: Path) -> int:
    size = 0
    for path in (top, *top.rglob("*")):
        with suppress(OSError):
            size += path.lstat().st_size
    return size
