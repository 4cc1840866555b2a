"""Read every outgoing object, and the LFS content that it points to, in bounded memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from itertools import islice
from typing import IO, NamedTuple

from towpath.git import Repository
from towpath.guards.matcher import Matcher, Rule, matches_of, readings
from towpath.guards.outgoing import Outgoing, Stored
from towpath.model.guards import Gap

WINDOW = 1 << 20
OVERLAP = 64 << 10
"""A match no longer than this is found even where two windows meet."""
MOST_HITS = 20
"""Of one rule in one window."""

POINTER = re.compile(rb"version https?://\S+\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*")
LARGEST_POINTER = 1024


class Hit(NamedTuple):
    rule: Rule
    line: int
    text: bytes
    """To tell one key from another. It is never shown or stored."""


@dataclass
class Contents:
    """What a reading has turned up so far, by object id."""

    repo: Repository
    matcher: Matcher
    size_limit: int | None = None
    hits: dict[str, list[Hit]] = field(default_factory=dict)
    messages: set[str] = field(default_factory=set)
    """The commits and tags among those with hits."""
    large: dict[str, int] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)
    in_names: bool = False
    """A tree has a hit, so some file's name does."""

    def read(self, outgoing: Outgoing) -> None:
        for stored in outgoing.objects():
            if stored.kind == "blob":
                self._read_blob(stored)
            elif stored.kind == "tree":
                self.in_names |= any(self.matcher.matches(stored.content.read(stored.size)))
            else:
                self._read_message(stored.id, stored.content.read(stored.size))

    def _read_blob(self, blob: Stored) -> None:
        if blob.size > LARGEST_POINTER:
            return self._scan(blob.id, blob.content, blob.size)
        data = blob.content.read(blob.size)
        self._scan(blob.id, BytesIO(data), blob.size)
        if pointer := POINTER.fullmatch(data):
            self._read_lfs(blob.id, pointer[1].decode(), int(pointer[2]))
        return None

    def _read_lfs(self, blob: str, name: str, size: int) -> None:
        store = self.repo.common_dir / self.repo.config.get("lfs.storage", "lfs") / "objects"
        path = store / name[:2] / name[2:4] / name
        try:
            if path.stat().st_size == size:
                with path.open("rb") as content:
                    return self._scan(blob, content, size)
            cause = "it has the wrong size"
        except OSError as error:
            cause = f"{error.strerror}"
        message = f"The LFS content {name[:12]}, of the blob {blob[:12]}, could not be read: {cause}."
        return self.gaps.append(Gap(message, "git lfs fetch --all"))

    def _read_message(self, name: str, data: bytes) -> None:
        """Lines count from the message's first. The headers have none."""
        if hits := hits_in(self.matcher, data):
            headers = data.partition(b"\n\n")[0].count(b"\n") + 2
            self.hits[name] = [hit._replace(line=max(hit.line - headers, 0)) for hit in hits]
            self.messages.add(name)

    def _scan(self, blob: str, content: IO[bytes], size: int) -> None:
        if size > (self.size_limit or size):
            self.large[blob] = size
        for window, first_line in _windows(content, size):
            if hits := hits_in(self.matcher, window, first_line):
                self.hits.setdefault(blob, []).extend(hits)


def hits_in(matcher: Matcher, data: bytes, first_line: int = 1) -> list[Hit]:
    hits: list[Hit] = []
    for reading in readings(data, wide=matcher.wide):
        for rule in matcher.candidates(reading):
            seen = {hit.text for hit in hits if hit.rule == rule}
            fresh = (each for each in matches_of(rule, reading) if reading[each.start : each.end] not in seen)
            for _, start, end in islice(fresh, MOST_HITS):
                hits.append(Hit(rule, first_line + reading.count(b"\n", 0, start), reading[start:end]))
    return hits


def _windows(content: IO[bytes], size: int) -> Iterator[tuple[bytes, int]]:
    """Each with the number of its first line."""
    window, line = content.read(min(size, WINDOW)), 1
    yield window, line
    for offset in range(WINDOW, size, WINDOW):
        line += window.count(b"\n", 0, -OVERLAP)
        window = window[-OVERLAP:] + content.read(min(size - offset, WINDOW))
        yield window, line
