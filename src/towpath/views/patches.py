"""A patch, file by file and line by line."""

import re
from dataclasses import dataclass, field
from typing import Literal

MOST_LINES = 3000
LONGEST_LINE = 1000
HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")

Kind = Literal["added", "removed", "same", "note"]


@dataclass
class File:
    path: str
    added: int = 0
    removed: int = 0
    lines: list[tuple[Kind, int | None, str]] = field(default_factory=list)
    is_cut: bool = False


def files_of(patch: str) -> list[File]:
    """Every file is named and counted, even once there is no room for its lines."""
    files, room = [], MOST_LINES
    for section in re.split(r"(?m)^diff --git ", patch)[1:]:
        names, *lines = section.removesuffix("\n").split("\n")
        files.append(file := File(re.split(r' "?b/', names)[-1].removesuffix('"')))
        old = new = None
        for line in lines:
            kind: Kind = "note"
            number = None
            if hunk := HUNK.match(line):
                old, new = int(hunk[1]), int(hunk[2])
            elif old is None or new is None or line.startswith("\\"):
                if line.startswith(("index ", "--- ", "+++ ", "new file mode 100644")):
                    continue
            elif line.startswith("+"):
                kind, number, new, file.added = "added", new, new + 1, file.added + 1
            elif line.startswith("-"):
                kind, number, old, file.removed = "removed", old, old + 1, file.removed + 1
            else:
                kind, number, old, new = "same", new, old + 1, new + 1
            file.is_cut |= room == 0 or len(line) > LONGEST_LINE
            if room:
                file.lines.append((kind, number, line[:LONGEST_LINE].removesuffix("\r")))
                room -= 1
    return files
