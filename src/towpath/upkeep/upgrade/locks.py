"""Who uses this installation. The locks are on its own folders, so every state directory meets them.

They leave no file behind, need no right to write, and end with the process that holds them.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import towpath
from towpath.model.errors import Refused

LIBRARY = Path(towpath.__file__).resolve().parents[1]
"""`site-packages`, or a checkout's `src`. Upgrades queue on it."""
HOME = LIBRARY.parent
"""Runs share it, and an upgrade takes it alone."""


@cache
def use() -> bool:
    """Keep upgrades out for as long as this process lives. True if it had to wait for one."""
    lock = os.open(HOME, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        fcntl.flock(lock, fcntl.LOCK_SH)
        return True
    return False


@contextmanager
def alone() -> Iterator[tuple[int, int]]:
    """Gives the locks, for a child that must finish even if this process dies."""
    queue, home = os.open(LIBRARY, os.O_RDONLY), os.open(HOME, os.O_RDONLY)
    try:
        fcntl.flock(queue, fcntl.LOCK_EX)
        try:
            fcntl.flock(home, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            fix = "Let it end, or stop it with Ctrl-C (it can be resumed), then `towpath upgrade`."
            raise Refused("installation_busy", f"A live run uses the Towpath in {HOME}.", fix=fix) from None
        yield queue, home
    finally:
        os.close(home)
        os.close(queue)
