"""Work out a project's commands from what its files show."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from towpath.model.config import Command
from towpath.project.render import render_config
from towpath.project.stacks import NOT_THE_PROJECT, Commands, go, make, node, python, rust

__all__ = ["detect_commands", "render_config", "setup_files"]

STACKS = (python, node, go, rust)
SETUP_FILE = re.compile(r"\.env(\.(test|testing|ci|dev|development))?(\.local)?|test\.env")


def detect_commands(root: Path) -> dict[str, Command]:
    found = list(_stacks(root))
    commands = found[0] if len(found) == 1 else _together(found)
    targets = make.detect(root, has_other_tests="test" in commands)
    if "install" not in commands:
        return {**commands, **targets}
    # The project's own `make test` knows best. Its `make lint` may need programs that no install provides.
    if "test" in targets:
        activate = 'PATH="$PWD/.venv/bin:$PATH" ' if re.search(r"\.venv|uv sync", commands["install"]) else ""
        commands = {name: command for name, command in commands.items() if name in ("install", "lint")}
        commands["test"] = activate + targets["test"]
    return dict(commands)


def _stacks(root: Path) -> Iterator[Commands]:
    """Each toolchain at the root, or else in the folders just below it, such as `frontend/`."""
    folders = [
        path
        for path in sorted(root.iterdir())
        if path.is_dir() and path.name[0] != "." and path.name not in NOT_THE_PROJECT | {"test", "tests"}
    ]
    for stack in STACKS:
        projects = [
            folder
            for folder in (root, *folders)
            if any(os.path.isfile(folder / manifest) for manifest in stack.MANIFESTS)  # noqa: PTH113
        ]
        if root in projects or not projects:
            yield from filter(None, [stack.detect(root)])
            continue
        for folder in projects:
            if "test" in (commands := stack.detect(folder)):
                enter = f"cd {shlex.quote(f'./{folder.name}')}"
                commands.pop("test_scoped", None)
                yield {name: f"({enter} && {command})" for name, command in commands.items()}


def _together(stacks: Sequence[Commands]) -> Commands:
    """Every toolchain's check runs, so that one that already fails cannot hide the next."""
    commands = {}
    for name in ("install", "build", "test", "lint"):
        parts = [stack[name] for stack in stacks if name in stack]
        if len(parts) > 1 and name != "install":
            commands[name] = f"failed=0; {''.join(f'{part} || failed=$?; ' for part in parts)}exit $failed"
        elif parts:
            commands[name] = " && ".join(parts)
    return commands


def setup_files(ignored: Sequence[str]) -> list[str]:
    """The ignored files that tests may need. Production settings are never among them."""
    return sorted(
        path
        for path in ignored
        if SETUP_FILE.fullmatch(path.rpartition("/")[2])
        and not re.search(r"(?i)(?<![a-z])(prod|production|staging|live|deploy)(?![a-z])", path)
        and NOT_THE_PROJECT.isdisjoint(path.split("/"))
    )
