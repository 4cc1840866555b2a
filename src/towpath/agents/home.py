"""Furnishing a turn's private HOME from the owner's."""

import json
import re
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec

from towpath.model.errors import Refused

STRING = r'("(?:\\.|[^"\\])*")'
COMMENT = re.compile(STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
TRAILING_COMMA = re.compile(STRING + r"|,(?=\s*[\]}])")


def settings(path: Path, keys: Iterable[str]) -> dict[str, Any]:
    """The top-level keys that match, from TOML or from JSON with comments. A missing file has none."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".toml":
            everything = tomllib.loads(text)
        else:
            plain = TRAILING_COMMA.sub(r"\1", COMMENT.sub(r"\1", text))
            everything = msgspec.json.decode(plain.strip() or "{}", type=dict)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise Refused(
            "agent_settings_unreadable", f"Cannot read {path}: {error}", fix=f"Mend or remove {path}."
        ) from error
    return {name: value for name, value in everything.items() if any(fnmatchcase(name, key) for key in keys)}


def claim(home: Path, *directories: str) -> None:
    """Make these our own, even where `[sandbox] writable` has linked one or its parent to the owner's."""
    for directory in map(Path, directories):
        for step in (*reversed(directory.parents[:-1]), directory):
            path = home / step
            if path.is_symlink():
                target = path.resolve()
                path.unlink()
                if step != directory:
                    share(target, path, "*")
            path.mkdir(exist_ok=True)


def write(path: Path, content: str | dict[str, Any]) -> Path:
    """Settings can hold keys, so they go in a file that others cannot read, and never in argv."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.touch(mode=0o600)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not (path.is_symlink() or path.exists()):
        path.symlink_to(target)


def share(theirs: Path, ours: Path, *patterns: str) -> tuple[Path, ...]:
    """Link the owner's files in, and return what the sandbox must then let through."""
    found = {path: path.resolve() for pattern in patterns for path in theirs.glob(pattern) if path.exists()}
    for path, target in found.items():
        link(ours / path.relative_to(theirs), target)
    return tuple(found.values())


def keep(path: Path, memory: Path) -> None:
    """Make the directory where a program saves conversations outlive this HOME."""
    if memory.is_symlink() or not memory.is_dir():
        memory.unlink(missing_ok=True)
    memory.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    link(path, memory)
