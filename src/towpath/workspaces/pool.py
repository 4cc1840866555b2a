"""A project's workspaces, shared by all its runs and processes."""

import itertools
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from towpath.git import Repository
from towpath.model import Record
from towpath.workspaces.disk import children, descend, load, locked, remove, save
from towpath.workspaces.workspace import Workspace

Kind = Literal["agent", "check"]
"""A workspace keeps its kind, so checks never run where an agent has written."""


class Slot(Record, frozen=True):
    number: int
    kind: Kind
    holder: str | None = None
    tenant: str = ""
    """The repository that it holds, if that is another one of the project."""


class Slots(Record, frozen=True):
    slots: list[Slot] = []
    """The one released last comes first."""


class Pool:
    def __init__(self, repo: Repository, directory: Path, tenant: str = "") -> None:
        self.repo, self.tenant = repo, tenant
        self.directory = directory
        self._table = directory / "leases.json"
        self._workspaces: dict[int, Workspace] = {}

    def lease(self, kind: Kind, holder: str) -> Workspace:
        """The holder's workspace. It stays theirs through any crash until released, as it may hold work."""
        with self._editing() as slots:
            slot = _held_by(holder, slots)
            if slot is None:
                slot = Slot(self._take_free(kind, slots), kind, holder, self.tenant)
                slots.append(slot)
        return self._workspace(slot)

    def leased(self, holder: str) -> Workspace | None:
        slot = _held_by(holder, self._slots())
        return self._workspace(slot) if slot else None

    def release(self, holder: str) -> None:
        with self._editing() as slots:
            if slot := _held_by(holder, slots):
                slots.remove(slot)
                slots.insert(0, Slot(slot.number, slot.kind, None, slot.tenant))

    def holders(self) -> list[str]:
        return [slot.holder for slot in self._slots() if slot.holder is not None]

    def remove_free(self) -> int:
        """Delete the workspaces that nobody holds, and return their size in bytes."""
        trash = self.directory / "trash"
        with locked(trash):
            with self._editing() as slots:
                for slot in [slot for slot in slots if slot.holder is None]:
                    slots.remove(slot)
                    if (directory := self._workspace(slot).directory).exists():
                        directory.rename(tempfile.mkdtemp(dir=trash))
            doomed = {entry.name: entry for entry in children(trash) if entry.is_dir()}
            size = sum(entry.stat(follow_symlinks=False).st_size for entry in descend(doomed).values())
            for entry in doomed.values():
                remove(entry.path)
        return size

    def _take_free(self, kind: Kind, slots: list[Slot]) -> int:
        """The number of the warmest free workspace, or else of a new one."""
        if free := [slot for slot in slots if slot == Slot(slot.number, kind, None, self.tenant)]:
            warmest = next((slot for slot in free if self._workspace(slot).is_warm()), free[0])
            slots.remove(warmest)
            return warmest.number
        taken = {slot.number for slot in slots}
        return next(number for number in itertools.count() if number not in taken)

    def _workspace(self, slot: Slot) -> Workspace:
        if slot.number not in self._workspaces:
            self._workspaces[slot.number] = Workspace(self.repo, self.directory / str(slot.number))
        return self._workspaces[slot.number]

    def _slots(self) -> list[Slot]:
        return (load(self._table, Slots) or Slots()).slots

    @contextmanager
    def _editing(self) -> Iterator[list[Slot]]:
        with locked(self.directory):
            slots = self._slots()
            yield slots
            save(self._table, Slots(slots))


def _held_by(holder: str, slots: list[Slot]) -> Slot | None:
    return next((slot for slot in slots if slot.holder == holder), None)
