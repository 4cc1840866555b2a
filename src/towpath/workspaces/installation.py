"""What install made in a workspace, and how much of it can be trusted for another commit."""

import hashlib
import os
import re
import time
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path

from towpath.model import Record
from towpath.workspaces import names
from towpath.workspaces.checkout import Checkout
from towpath.workspaces.disk import Found, descend, is_folder, remove
from towpath.workspaces.listing import Listing


class Installation(Record, frozen=True):
    command: str
    scripts: tuple[str, ...]
    """The tracked files that the command names."""
    key: str
    tree: str
    dependencies: tuple[str, ...]
    byproducts: tuple[str, ...]
    outputs: tuple[str, ...]
    """What was built from the sources, and so holds for `tree` alone."""
    ctimes: dict[str, int]
    """Of everything in those three. A job can set any other time back."""
    hard_links: dict[str, str]
    """Their contents, since linking a file from a package cache once more changes its ctime."""

    @property
    def tops(self) -> tuple[str, ...]:
        return (*self.dependencies, *self.byproducts, *self.outputs)

    def is_untouched(self, path: str, entry: os.DirEntry[str], listing: Listing) -> bool:
        if self.ctimes.get(path) == _ctime(entry):
            return True
        return (
            path in self.hard_links
            and _is_plain(entry)
            and self.hard_links[path] == listing.describe(Path(entry))
        )

    def salvage(self, listing: Listing, strays: Found) -> Collection[str] | None:
        """Remove what jobs added, and return what can stay. None means that nothing can."""
        if self.key != _key(listing, self.scripts):
            return None
        stale = () if listing.tree == self.tree else self.outputs
        tops = {path for path in self.tops if path not in stale}
        if not tops <= strays.keys() or any(map(listing.tracks, tops)):
            return None
        found = descend({path: strays[path] for path in tops})
        folders = tuple(f"{path}/" for path in stale)
        expected = [path for path in self.ctimes if path not in stale and not path.startswith(folders)]
        if not all(path in found and self.is_untouched(path, found[path], listing) for path in expected):
            return None
        for path in reversed(found):
            if path not in self.ctimes:
                remove(found[path].path)
        return tops


def survey(checkout: Checkout, command: str, copied: Collection[str]) -> Installation:
    """Record what `command` has just made."""
    listing, top = checkout.listing, checkout.top
    dependencies, byproducts, outputs = list[str](), list[str](), list[str]()
    made: Found = {}
    for path, entry in listing.strays(top).items():
        if path == ".git" or names.is_compiler_cache(path, top, listing):
            continue
        if names.is_dependency(path, top):
            found = descend({path: entry})
            dependencies.append(path)
        elif found := descend({path: entry}, lambda inner, _: inner in copied or inner in names.DROPPINGS):
            files = [inner for inner, item in found.items() if not is_folder(item)]
            harmless = all(file in names.LOCK_FILES or file in names.BYPRODUCTS for file in files)
            (byproducts if harmless else outputs).append(path)
        made |= found
    outputs += _holding_the_project(checkout, dependencies, made)
    scripts = _scripts(checkout, command)
    ctimes = {path: _ctime(entry) for path, entry in made.items()}
    linked = [path for path, entry in made.items() if _is_plain(entry) and entry.stat().st_nlink > 1]
    _let_the_clock_pass(checkout.records / "clock")
    return Installation(
        command,
        scripts,
        _key(listing, scripts),
        listing.tree,
        tuple(dependencies),
        tuple(byproducts),
        tuple(outputs),
        ctimes,
        {path: listing.describe(top / path) for path in linked},
    )


@lru_cache(maxsize=8)
def manifests(listing: Listing) -> list[str]:
    return [
        path
        for path in listing.files
        if path in names.MANIFESTS or path in names.LOCK_FILES or "requirements/" in path
    ]


def _key(listing: Listing, scripts: Iterable[str]) -> str:
    inputs = [(path, listing.files.get(path)) for path in (*manifests(listing), *scripts)]
    return hashlib.sha256(ascii((inputs, listing.submodules)).encode()).hexdigest()


def _scripts(checkout: Checkout, command: str) -> tuple[str, ...]:
    """The tracked files that the command names, and those that they name."""

    def named(text: str) -> set[str]:
        words = {word.removeprefix("./") for word in re.findall(r"[\w./@+-]+", text)}
        words |= {"Makefile", "makefile", "GNUmakefile"} if "make" in words else set()
        words |= {"justfile", "Justfile"} if "just" in words else set()
        return words & checkout.listing.files.keys()

    scripts = named(command) | {path for path in checkout.listing.files if " " in path and path in command}
    texts = [checkout.repo.read(checkout.commit, path) or b"" for path in scripts]
    return tuple(sorted(scripts.union(*(named(os.fsdecode(text)) for text in texts))))


def _holding_the_project(checkout: Checkout, dependencies: list[str], made: Found) -> list[str]:
    """The dependency folders into which install copied or compiled the project's own code."""
    listing = checkout.listing
    sources = {entry[7:] for path, entry in listing.files.items() if path in names.SOURCES}
    sizes = {
        (path.rpartition("/")[2], (checkout.top / path).lstat().st_size)
        for path in (listing.files if dependencies else ())
        if path in names.SOURCES
    }

    def is_ours(path: str, entry: os.DirEntry[str]) -> bool:
        if path.endswith(".dist-info/direct_url.json"):
            origin, record = (
                Path(entry).read_bytes(),
                made.get(path.removesuffix("direct_url.json") + "RECORD"),
            )
            compiled = record is not None and _is_plain(record) and b".so," in Path(record).read_bytes()
            return b'"dir_info"' in origin and (compiled or not re.search(rb'"editable":\s*true', origin))
        size = entry.stat().st_size
        return size > 0 and (entry.name, size) in sizes and listing.describe(Path(entry))[7:] in sources

    ours = [path for path, entry in made.items() if _is_plain(entry) and is_ours(path, entry)]
    return [folder for folder in dependencies if any(f"{path}/".startswith(f"{folder}/") for path in ours)]


def _is_plain(entry: os.DirEntry[str]) -> bool:
    return entry.is_file(follow_symlinks=False)


def _ctime(entry: os.DirEntry[str]) -> int:
    return 0 if is_folder(entry) else entry.stat(follow_symlinks=False).st_ctime_ns


def _let_the_clock_pass(probe: Path) -> None:
    """File times move in ticks, and an edit in the same tick as install's last write would not show."""
    probe.touch()
    start = probe.stat().st_ctime_ns
    while probe.stat().st_ctime_ns == start:
        time.sleep(0.001)
        probe.touch()
