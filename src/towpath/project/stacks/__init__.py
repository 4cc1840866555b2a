"""One module a toolchain. Each has `detect(root)`, which gives shell commands by name."""

import fnmatch
import os
import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Commands = dict[str, str]

NOT_THE_PROJECT = frozenset(
    {"build", "dist", "doc", "docs", "env", "example", "examples", "fixtures", "node_modules"}
    | {"samples", "site-packages", "target", "testdata", "third_party", "vendor", "venv"}
)


def text_of(path: Path) -> str:
    """A file that cannot be read says nothing; the project's own tools will report it."""
    try:
        return path.read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""


def toml_of(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(path))
    except ValueError:
        return {}


def table(data: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def find(root: Path, *patterns: str) -> list[Path]:
    """The project's own files whose names match, at any depth."""
    found: list[Path] = []
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in NOT_THE_PROJECT)
        found += (Path(folder, name) for pattern in patterns for name in fnmatch.filter(names, pattern))
    return found


def members(root: Path, globs: object, manifest: str) -> list[Path]:
    """The manifests of a workspace's packages."""
    inside = [
        glob.removeprefix("./").rstrip("/")
        for glob in (globs if isinstance(globs, list) else [])
        if isinstance(glob, str) and not glob.startswith(("/", "!", "..")) and glob.strip("./")
    ]
    found = {path for glob in inside for path in root.glob(f"{glob}/{manifest}")}
    return sorted(path for path in found if "node_modules" not in path.relative_to(root).parts)


def by_package(root: Path, flags: Mapping[Path, str], narrow: str, full: str) -> str:
    """A command that tests the packages that hold `{paths}`, or everything if one is outside them all."""
    cases = "".join(
        f'{shlex.quote(folder.relative_to(root).as_posix())}/*) set -- "$@" {flag};; '
        for folder, flag in sorted(flags.items(), reverse=True)
    )
    loop = f"for p in {{paths}}; do case ${{p#./}} in {cases}*.md) ;; *) exec {full};; esac; done"
    return f'{loop}; {narrow} "$@"'
