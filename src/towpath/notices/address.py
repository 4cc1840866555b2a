"""Where the dashboard is, for as long as it is up."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from towpath.engine.project import state_directory
from towpath.model.errors import Refused


def folder() -> Path:
    """It is in the state directory, which the sandbox hides."""
    return state_directory() / "dashboard"


def address() -> str | None:
    with suppress(FileNotFoundError), (folder() / "address").open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return file.read()
    return None


@contextmanager
def announced() -> Iterator[Path]:
    """Be this state directory's one dashboard. Gives the file in which to say where it is."""
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with (path := folder() / "address").open("a") as file:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if (other := address()) is not None:  # Otherwise it was only somebody looking.
                raise Refused(
                    "dashboard_up", f"The dashboard is already at {other}.", fix="towpath serve --link"
                )
            time.sleep(0.01)
        file.truncate(0)
        yield path


def link_to(run: str, decision: str | None) -> str | None:
    """It holds no token, so whatever carries it learns nothing."""
    base = address()
    return f"{base}/runs/{run}{f'#{decision}' if decision else ''}" if base else None
