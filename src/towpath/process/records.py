"""What to run, and how it ended."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from towpath.model import Record


class Spec(Record, frozen=True):
    argv: Sequence[str]
    cwd: str | Path
    env: Mapping[str, str]
    """The whole environment. It is never written to disk."""
    stdin: str | None = None
    """The path of a file to read."""
    seconds: float | None = None
    merge_output: bool = False
    tied: bool = False
    """End it when the driver dies or exits."""
    keep_children: bool = False
    """Leave alone whatever it left behind, if it exited by itself."""


class Exit(Record, frozen=True):
    status: int
    """As a shell gives it: 128+N for a signal, 127 or 126 if it could not be started."""
    seconds: float
    ended: Literal["exited", "timeout", "stopped", "flooded", "lost"]
