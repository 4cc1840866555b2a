"""What an agent may do when its own permission mode is the only guard."""

import os
import re
import shlex
from collections.abc import Collection, Iterable
from pathlib import Path

from towpath.model.config import Command, shell_text

FILE_COMMANDS = ("rm", "rmdir", "mv", "cp", "mkdir", "ls", "git rm", "git mv")
GIT_READS = ("git status", "git diff", "git log", "git show")
HARMLESS_FLAG = re.compile(r"-[afplrR]*|--(stat|short|oneline|cached)?|-\d+")
SHELL_SYNTAX = re.compile(r"[;&|<>$`(){}*?\[~\\\n]")


def stems(commands: Iterable[Command]) -> list[str]:
    """Each declared command, up to where its paths go."""
    found = (re.split(r"'?\{paths\}", shell_text(command))[0].strip() for command in commands)
    return [stem for stem in found if stem]


def inside(path: str, workspace: Path) -> bool:
    """Git's own files are outside: its config can name programs to run."""
    real, root = Path(os.path.realpath(workspace / path)), workspace.resolve()
    return real.is_relative_to(root) and ".git" not in real.relative_to(root).parts


def may_run(command: str, declared: Collection[str], workspace: Path) -> bool:
    """A declared command with any plain arguments, or a file command that stays in the workspace."""
    for stem in (*declared, *FILE_COMMANDS, *GIT_READS):
        rest = command.strip().removeprefix(stem)
        if not f"{command.strip()} ".startswith(f"{stem} ") or SHELL_SYNTAX.search(rest):
            continue
        if stem in declared:
            return True
        try:
            words = shlex.split(rest)
        except ValueError:
            return False
        return all(
            HARMLESS_FLAG.fullmatch(word) if word.startswith("-") else inside(word, workspace)
            for word in words
        )
    return False
