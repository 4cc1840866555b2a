"""The objects that would leave, and the paths that they have."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import IO, NamedTuple

from towpath.git import Repository
from towpath.git.program import split
from towpath.guards.pipeline import items, pipeline
from towpath.model.errors import Refused

WALK = ("rev-list", "--ignore-missing", "--stdin")
"""A destination may have commits that this clone lacks."""
ABSENT = "000000"


class Placement(NamedTuple):
    commit: str | None
    path: str
    blob: str


class Stored(NamedTuple):
    """An object on its way through a pipe. Its content is to be read in full before the next is asked for."""

    id: str
    kind: str
    size: int
    content: IO[bytes]


@dataclass(frozen=True)
class Outgoing:
    """All that `tips` reach and `known` do not. Both are object ids."""

    repo: Repository
    tips: Sequence[str]
    known: Sequence[str] = ()
    before: str | None = None
    """What a tip that is a bare tree was made from."""

    def objects(self) -> Iterator[Stored]:
        walk = (*WALK, "--objects", "--no-object-names", "--missing=print")
        if not self.peeled:  # This also refuses a missing tip, which the walk would pass over.
            return
        with pipeline(self.repo, self._revisions, walk, ("cat-file", "--batch", "--buffer")) as stream:
            while header := stream.readline().decode():
                name, kind, *size = header.split()
                if not size:
                    raise _missing(name.lstrip("?"))
                yield Stored(name, kind, int(size[0]), stream)
                if stream.read(1) != b"\n":
                    raise _missing(name)

    def placements(self) -> Iterator[Placement]:
        """Each path that gets new content, oldest first. In a merge, that is content that no parent has."""
        options = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
        differences = ("diff-tree", "--stdin", "--root", "-c", *options)
        with pipeline(self.repo, self._revisions, (*WALK, "--reverse"), differences) as stream:
            yield from _placements(items(stream))
        for tree in (name for name, kind in self.peeled.items() if kind == "tree"):
            listed = self.repo.git("diff-tree", *options, self.before or self.repo.empty_tree, tree)
            yield from _placements(iter(split(listed)))

    @cached_property
    def peeled(self) -> dict[str, str]:
        """The id and the kind of what each tip is, or tags."""
        asked = "".join(f"{tip}^{{}}\n" for tip in self.tips).encode()
        lines = self.repo.git.line("cat-file", "--batch-check", input=asked).splitlines()
        for tip, line in zip(self.tips, lines, strict=True):
            if line.endswith(" missing"):
                raise _missing(tip)
        return {name: kind for name, kind, _ in map(str.split, lines)}

    @property
    def heads(self) -> list[str]:
        return [name for name, kind in self.peeled.items() if kind != "blob"]

    def bases(self) -> list[str]:
        """The known commits on which the new ones stand."""
        lines = self.repo.git.line(*WALK, "--boundary", input=self._revisions).split()
        return [line[1:] for line in lines if line.startswith("-")]

    def current(self, wanted: set[tuple[str, str]]) -> set[tuple[str, str]]:
        """Those of these paths and blobs that a tip still has."""
        entries = (entry for head in self.heads for entry in split(self.repo.git("ls-tree", "-rz", head)))
        parts = (re.split(r"[ \t]", entry, maxsplit=3) for entry in entries)
        return wanted.intersection((path, blob) for _, _, blob, path in parts) if wanted else set()

    @property
    def _revisions(self) -> bytes:
        return os.fsencode("".join(f"{each}\n" for each in (*self.tips, *(f"^{x}" for x in self.known))))


def _placements(fields: Iterator[str]) -> Iterator[Placement]:
    commit = None
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        words, path = field.split(), next(fields, "")
        parents = field.count(":")
        if words[parents] != ABSENT:
            yield Placement(commit, path, words[-2])


def _missing(name: str) -> Refused:
    fix = "Restore it (`git fsck` says what is damaged; `git fetch --refetch` fetches it), then try again."
    return Refused("object_unreadable", f"The object {name[:12]} could not be read.", fix=fix)
