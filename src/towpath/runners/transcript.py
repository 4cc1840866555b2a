"""Read what a job prints, while it runs."""

from collections.abc import Iterator
from pathlib import Path

LONGEST_LINE = 8 << 20


class Transcript:
    """The whole lines of a growing file, each once, in bounded memory."""

    def __init__(self, path: Path) -> None:
        self.path, self._offset, self._overlong = path, 0, False

    def lines(self, *, complete: bool = False) -> Iterator[bytes]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(self._offset)
            while line := file.readline(LONGEST_LINE):
                ends = line.endswith(b"\n") or (complete and len(line) < LONGEST_LINE)
                if not ends and len(line) < LONGEST_LINE:
                    return
                self._offset += len(line)
                if ends and not self._overlong:
                    yield line
                self._overlong = not ends
