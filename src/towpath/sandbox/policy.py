"""One statement of what a job may touch, which each backend puts in its own terms."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from towpath.sandbox.cell import Cell

Access = Literal["hide", "read", "write"]


@dataclass(frozen=True)
class Policy:
    rules: Mapping[Path, Access]
    """By real path, parents first. The most specific rule decides."""
    links: Mapping[Path, Path]
    """The granted paths that are symlinks, each with its real path."""

    @classmethod
    def of(cls, cell: Cell, hidden: Iterable[Path], writable: Iterable[Path]) -> "Policy":
        granted: dict[Path, Access] = {
            **dict.fromkeys(cell.readable, "read"),
            **dict.fromkeys((*writable, *cell.writable, cell.home, cell.temp, cell.caches), "write"),
            cell.workspace: "read" if cell.read_only else "write",
        }
        rules: dict[Path, Access] = {Path("/"): "read", **dict.fromkeys(hidden, "hide")}
        links = {}
        for path, access in granted.items():
            if os.access(path, os.F_OK):
                rules[path.resolve()] = access
                if path.is_symlink():
                    links[path.parent.resolve() / path.name] = path.resolve()
        # A path with a rule cannot be renamed. Were its parent renamed, the next job would find it bare.
        policy = cls(rules, links)
        protected = [path for path, access in rules.items() if access != "write"]
        for parent in {parent for path in protected for parent in path.parents}:
            if policy.access(parent) == "write":
                rules[parent] = "write"
        return cls(dict(sorted(rules.items())), links)

    def access(self, path: Path) -> Access:
        return self.rules.get(path) or self.access(path.parent)


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def unprotected(self) -> str | None: ...

    def wrap(self, argv: Sequence[str], policy: Policy) -> list[str]: ...
