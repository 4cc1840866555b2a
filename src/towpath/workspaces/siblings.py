"""Checkouts of the project's other repositories, beside a workspace's own files."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from towpath.git import Repository
from towpath.model import digest
from towpath.model.config import Command
from towpath.model.repositories import Sibling
from towpath.workspaces.workspace import Workspace

_discover = cache(Repository.discover)


def paths_of(workspace: Workspace, siblings: Sequence[Sibling]) -> list[Path]:
    return [workspace.directory / sibling.name for sibling in siblings]


def lay_out(workspace: Workspace, siblings: Sequence[Sibling]) -> None:
    """Each workspace has its own, which are put right before every job, as its own files are."""
    for sibling, path in zip(siblings, paths_of(workspace, siblings), strict=True):
        checkout = Workspace(_discover(Path(sibling.path)), path.with_suffix(".records"))
        checkout.path = path
        checkout.reset(sibling.commit, "landed")


def bound_to(install: Command, siblings: Sequence[Sibling]) -> Command:
    """An install may copy from them, so what it made is good only for these very commits."""
    mark = f"TOWPATH_BESIDE={digest(siblings)}"
    return f"export {mark}\n{install}" if isinstance(install, str) else ("env", mark, *install)
