"""Keep a host from editing a live run's branch or an archive. It stops slips, not a shell's every trick."""

import re
from pathlib import Path
from typing import Any

from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.git import Repository
from towpath.model.archive import HOME
from towpath.model.errors import TowpathError
from towpath.model.events import OVER

ARCHIVE = f"{HOME}/archive"
SEALED = f"{ARCHIVE} is written once, and `towpath verify` checks it against its manifest. Leave it as it is."
PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.M)
BRANCH = re.compile(r"towpath[/-](\d{4}-[0-9a-f]{6})")

GIT = r"\bgit(?:\s+-[Cc]\s+\S+)*\s+"
WRITES = re.compile(rf"^\s*(?:{GIT})?(?:rm|mv|tee|touch|truncate|(?:sed|perl)\s+(?:.*\s)?-\w*i)\b")
TARGETS = re.compile(r">+\s*(\S+)|^\s*cp\s.*\s(\S+)\s*$")
COMMITS = re.compile(rf"{GIT}(?:commit|merge|rebase|reset|revert|cherry-pick|am|apply|pull)(?![\w-])")
MOVES = re.compile(
    rf"{GIT}(?:update-ref|branch\s.*(?<!\S)(?:-[dDfmM]|--delete|--force|--move)\b"
    r"|(?:switch|checkout|worktree\s+add)(?!.*\s(?:--detach|-[bcd]|--)\s))"
)


def objection(folder: Path, given: dict[str, Any]) -> str | None:
    """To one call of a tool, made from this folder."""
    command = str(given.get("command", ""))
    paths = [str(given[key]) for key in ("file_path", "notebook_path") if key in given]
    if paths := paths or PATCHED.findall(command):
        found = (_to_editing((folder / path.strip()).resolve()) for path in paths)
    else:
        found = (_to_running(folder, step) for step in re.split(r"[;&|\n]+", command))
    return next(filter(None, found), None)


def _to_editing(path: Path) -> str | None:
    if f"/{ARCHIVE}/" in f"{path}/":
        return SEALED
    return _to_changing(next(folder for folder in path.parents if folder.is_dir()))


def _to_running(folder: Path, step: str) -> str | None:
    written = step if WRITES.search(step) else " ".join(map("".join, TARGETS.findall(step)))
    if ARCHIVE in written:
        return SEALED
    if MOVES.search(step) and (named := BRANCH.search(step)):
        return _to_changing(folder, named[0])
    return _to_changing(folder) if COMMITS.search(step) else None


def _to_changing(folder: Path, branch: str | None = None) -> str | None:
    """By default, the one that is checked out. A turn's workspace is a repository apart, with no runs."""
    try:
        repo = Repository.discover(folder)
        named, project = BRANCH.match(branch or repo.branch_name() or ""), Project(repo)
        if not named or (run := named[1]) not in project.runs:
            return None
        state = Ledger(project, run).run_state
    except TowpathError:
        return None
    if state in OVER:
        return None
    return (
        f"That is the branch of run {run}, which is {state}. To look at it, use `git switch --detach`. "
        f'To change its work: towpath tell TASK "WHAT TO DO" --run {run}'
    )
