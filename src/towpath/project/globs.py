"""Gitignore-style globs: which paths they cover, and whether two could cover the same one."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import PathSpec

LONGEST_GLOB = 1000
PLAIN_NAME = re.compile(r"[^*?\[/]+(/?)")
HAS_EXTENSION = re.compile(r".+\.[^.]+")
CHARACTER = re.compile(r"\\.|\[[!^]?\]?[^\]]*\]|.", re.DOTALL)


def glob_fault(glob: str) -> str | None:
    if len(glob) > LONGEST_GLOB:
        return f"is over the limit of {LONGEST_GLOB:,} characters"
    if not glob.strip(" !/.") or not glob.isprintable():
        return "is blank or holds a control character"
    if ".." in glob.lstrip("!").split("/") or glob.startswith("~/"):
        return "leaves the repository"
    if re.search(r"\\(\w|$)", glob):
        return "has a backslash, where folders are divided by '/'"
    if re.search(r"\{[^{},]*,[^{}]*\}", glob):
        return "has braces, which these globs lack: list each choice"
    if glob.startswith(("#", " ")):
        return f"starts with {glob[0]!r}, which needs a backslash before it"
    if glob.count("[") - glob.count("\\[") > glob.count("]"):
        return "has a '[' that is never closed"
    try:
        _spec((glob,))
    except (ValueError, re.error):
        return "is not a gitignore-style glob"
    return None


def covers(globs: Sequence[str], path: str) -> bool:
    """A path covers itself even if it reads as a glob, as `app/[id]/page.tsx` does."""
    return path in globs or _spec(tuple(globs)).match_file(path)


@lru_cache(maxsize=1024)
def _spec(globs: tuple[str, ...]) -> "PathSpec[Any]":
    from pathspec import PathSpec

    return PathSpec.from_lines("gitignore", map(_rooted, globs))


def _rooted(glob: str) -> str:
    return re.sub(r"^(!?)\./", r"\1/", glob)


def overlap(globs_a: Sequence[str], globs_b: Sequence[str]) -> bool:
    """Could one path, even a future one, match both? A `!` exception is ignored, which errs towards yes."""
    return any(_globs_meet(a, b) for a in globs_a if a[:1] != "!" for b in globs_b if b[:1] != "!")


@lru_cache(maxsize=65_536)
def _globs_meet(a: str, b: str) -> bool:
    plain_a, plain_b = PLAIN_NAME.fullmatch(a), PLAIN_NAME.fullmatch(b)
    if plain_a and plain_b and plain_a[1] == plain_b[1]:
        return a == b  # Nobody means `Makefile/LICENSE` or `api/web/`.
    parts_a, parts_b = _parts(a), _parts(b)
    return _meet(_with_contents(parts_a, parts_b), _with_contents(parts_b, parts_a), "**", _names_meet)


@lru_cache(maxsize=65_536)
def _parts(glob: str) -> tuple[str, ...]:
    glob = _rooted(glob).rstrip(" ")
    parts = [part for part in glob.split("/") if part]
    if "/" not in glob.rstrip("/"):
        parts.insert(0, "**")
    if glob.endswith(("/", "/**")):
        parts.append("*")
    return tuple(parts)


def _with_contents(parts: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    """A name with an extension is a file, unless the other glob has it as a folder."""
    is_file = HAS_EXTENSION.fullmatch(parts[-1]) and parts[-1] not in other[:-1]
    return parts if is_file else (*parts, "**")


def _names_meet(a: str, b: str) -> bool:
    return a == b or _meet(CHARACTER.findall(a), CHARACTER.findall(b), "*", _characters_meet)


def _characters_meet(a: str, b: str) -> bool:
    if len(a) == len(b) == 1:
        return a == b or "?" in (a, b)
    a, b = (f"[{each[1]}]" if each[0] == "\\" else each.replace("[^", "[!", 1) for each in (a, b))
    return any(fnmatchcase(each, a) and fnmatchcase(each, b) for each in a + b + "aZ0_")


def _meet(a: Sequence[str], b: Sequence[str], star: str, agree: Callable[[str, str], bool]) -> bool:
    """Is there a sequence that both patterns match? `star` stands for any run of items."""
    pending, seen = [(0, 0)], set()
    while pending:
        i, j = state = pending.pop()
        if state == (len(a), len(b)):
            return True
        if state in seen or i > len(a) or j > len(b):
            continue
        seen.add(state)
        if star in (*a[i : i + 1], *b[j : j + 1]):
            pending += [(i + 1, j), (i, j + 1)]
        elif i < len(a) and j < len(b) and agree(a[i], b[j]):
            pending.append((i + 1, j + 1))
    return False
