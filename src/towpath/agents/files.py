"""Reading files that an agent could have replaced with anything."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

MAX_BYTES = 4_000_000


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
