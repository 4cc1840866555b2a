"""A commit's files in a folder, written by git from the owner's git directory with an index of ours."""

import hashlib
import os
import re
import shlex
import stat
from functools import lru_cache
from pathlib import Path

from towpath.git import Repository
from towpath.git.program import PRIVATE_INDEX_SETTINGS, Git
from towpath.model.errors import Refused
from towpath.workspaces.disk import make_folder, permit, remove
from towpath.workspaces.gitdir import write_git_directory
from towpath.workspaces.listing import listing_of

_discover = lru_cache(maxsize=256)(Repository.discover)


class Checkout:
    """`records` is a folder that no job can write, and `lock` is held on it."""

    def __init__(self, repo: Repository, commit: str, top: Path, records: Path, lock: int) -> None:
        self.repo = repo
        self.commit = commit
        self.top = top
        self.records = records
        self.lock = lock
        self.listing = listing_of(repo, commit)
        self.index = records / "index"
        """Only `restore` writes it, so every file that a job has touched since looks changed."""

    def git(self, index: Path, **variables: str) -> Git:
        make_folder(self.records / "empty")
        Path(f"{index}.lock").unlink(missing_ok=True)
        variables |= {
            "GIT_DIR": str(self.repo.git_dir),
            "GIT_INDEX_FILE": str(index),
            "GIT_WORK_TREE": str(self.top),
            "TOWPATH_EMPTY": str(self.records / "empty"),
            "TOWPATH_OWNER": str(self.repo.root),
        }
        settings = (*PRIVATE_INDEX_SETTINGS, "lfs.skipdownloaderrors=true", *_filters(self.repo))
        return Git(self.top, settings, variables, (self.lock,))

    def restore(self, branch: str) -> None:
        """Write the tracked files that differ, and a new .git. Nothing may be in their way."""
        remove(self.top / ".git")
        for path in self.listing.submodules:
            if (self.top / path).is_dir():
                permit(self.top / path, stat.S_IRWXU)
                remove(self.top / path / ".git")
        self._forget_if_attributes_changed()
        # Git would fetch from inside the workspace, where a relative ssh command could be a job's.
        self.repo.fetch_missing(self.listing.tree)
        self.git(self.index)("read-tree", "--reset", "-u", self.listing.tree)
        write_git_directory(self.repo, self.top, self.commit, branch, self.index)
        for path, commit in self.listing.submodules.items():
            self._restore_submodule(path, commit, branch)

    def _forget_if_attributes_changed(self) -> None:
        """Git would keep the line endings that the old attributes gave to an unchanged file."""
        make_folder(self.records)
        known, attributes = self.records / "attributes", os.fsencode(self.listing.attributes)
        if not known.exists() or known.read_bytes() != attributes:
            self.index.unlink(missing_ok=True)
            known.write_bytes(attributes)

    def _restore_submodule(self, path: str, commit: str, branch: str) -> None:
        """From the owner's clone of it. One that they have not checked out stays empty."""
        top, theirs = self.top / path, self.repo.root / path
        if not (theirs / ".git").exists():
            remove(top)
            top.mkdir()
            return
        repo = _discover(theirs)
        records = self.records / "submodules" / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
        if repo.resolve(commit) is None:
            raise Refused(
                "submodule_behind",
                f"The submodule {path} is recorded at {commit}, which your clone of it does not have.",
                fix=f"git -C {shlex.quote(str(theirs))} fetch",
            )
        inner = Checkout(repo, commit, top, records, self.lock)
        for entry in inner.listing.strays(top).values():
            remove(entry.path)
        inner.restore(branch)


def _filters(repo: Repository) -> list[str]:
    """The owner's filters, started outside the workspace so that they find no script or setting of a job's.

    LFS gets an empty folder: it would cut its input to the size of the owner's file of that name.
    """
    settings = []
    for name, command in repo.config.items():
        if command and re.fullmatch(r"filter\..+\.(clean|smudge|process)", name):
            home = "$TOWPATH_EMPTY" if name.startswith("filter.lfs.") else "$TOWPATH_OWNER"
            settings.append(
                f'{name}=cd "{home}" || exit; unset GIT_INDEX_FILE; GIT_WORK_TREE=$PWD; {command}'
            )
    return settings
