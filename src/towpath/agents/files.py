"""Reading files that an agent could have replaced with anything."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

MAX_BYTES = 4_000_000
MAX_LOG_BYTES = 1_000_000_000
UNREADABLE = (OSError, ValueError, RecursionError, OverflowError)
"""What reading and decoding can raise."""


def open_regular(path: Path) -> BinaryIO:
    """Follows no link to a file that the agent may not read, and waits on no pipe."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(f"{path.name} is not a regular file")
    return os.fdopen(descriptor, "rb")


def read_small(path: Path) -> bytes:
    with open_regular(path) as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise OSError(f"{path.name} is larger than {MAX_BYTES:,} bytes")
    return content


class Logs:
    """Follows files that a program appends to."""

    def __init__(self) -> None:
        self.offsets: dict[Path, int] = {}

    def new_lines(self, paths: Iterable[Path]) -> Iterator[bytes]:
        """An overlong line comes in pieces, and an unfinished one when it is whole."""
        for path in sorted(paths):
            with suppress(OSError), open_regular(path) as file:
                file.seek(self.offsets.get(path, 0))
                while file.tell() < MAX_LOG_BYTES:
                    line = file.readline(MAX_BYTES)
                    if len(line) < MAX_BYTES and not line.endswith(b"\n"):
                        break
                    self.offsets[path] = file.tell()
                    yield line
