"""Walk and remove what a job wrote, following no link and stopped by no permission; and keep our records."""

import fcntl
import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from towpath.model import Record
from towpath.model.errors import Refused

R = TypeVar("R", bound=Record)
Found = dict[str, os.DirEntry[str]]
"""Files and folders, by their paths from the top of a workspace."""


def is_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False)


def permit(path: str | Path, bits: int) -> None:
    """Give back permissions that a job took away."""
    mode = os.lstat(path).st_mode
    if mode & bits != bits and not stat.S_ISLNK(mode):
        Path(path).chmod(mode | bits)


def children(folder: str | Path) -> list[os.DirEntry[str]]:
    permit(folder, stat.S_IRWXU)
    with os.scandir(folder) as entries:
        return list(entries)


def descend(tops: Found, skip: Callable[[str, os.DirEntry[str]], bool] = lambda *_: False) -> Found:
    """These entries and all that is under them, each folder before its contents."""
    found = {}
    pending = list(tops.items())
    while pending:
        path, entry = pending.pop()
        if not skip(path, entry):
            found[path] = entry
            if is_folder(entry):
                pending += [(f"{path}/{child.name}", child) for child in children(entry.path)]
    return found


def remove(path: str | Path) -> None:
    """Remove whatever is there, if anything."""
    path = Path(path)
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    for entry in reversed(descend({child.name: child for child in children(path)}).values()):
        (os.rmdir if is_folder(entry) else os.unlink)(entry.path)
    path.rmdir()


def make_folder(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        path.mkdir(parents=True)


@contextmanager
def locked(folder: Path) -> Iterator[int]:
    """Exclude other threads and processes. If we are killed, a child given the descriptor keeps the lock."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                yield lock.fileno()
            finally:
                fcntl.flock(lock, fcntl.LOCK_UN)
    except OSError as error:
        fix = "Check that the disk has room and that the folder is yours, or set TOWPATH_HOME to another."
        raise Refused("workspace_failed", f"Could not work in {folder}: {error}", fix=fix) from error


def save(path: Path, record: Record) -> None:
    """Whole or not at all. Unlike msgspec, `json` can hold a file name that is not UTF-8."""
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(msgspec.to_builtins(record)))
    draft.replace(path)


def load(path: Path, kind: type[R]) -> R | None:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind)
    except FileNotFoundError:
        return None
