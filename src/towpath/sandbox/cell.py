"""The paths that belong to one job."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cell:
    workspace: Path
    read_only: bool
    """Of the workspace, for reviewers and planners."""
    home: Path
    temp: Path
    caches: Path
    """This workspace's own tool caches, which outlast the job."""
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    """Like `writable`: files or directories that exist, and that may lie in a hidden place."""
