"""Find the owner's repository, look at their checkout, and keep our refs."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self

from towpath.git.objects import Identity, Objects
from towpath.git.program import Git, complaint, split
from towpath.model.errors import BadInput, Refused

OUR_REFS = ("refs/towpath/", "refs/heads/towpath/")
STALE_LOCK_SECONDS = 2
"""Git holds a ref's lock for milliseconds."""

BRANCHES_IN_USE = (
    "rebase-merge/head-name",
    "rebase-merge/update-refs",
    "rebase-apply/head-name",
    "BISECT_START",
)
"""Where git notes the branches that a detached worktree will come back to."""


class Repository(Objects):
    def __init__(self, root: Path, git_dir: Path, common_dir: Path, object_format: str) -> None:
        super().__init__(root, git_dir, object_format)
        self.common_dir = common_dir

    @classmethod
    def discover(cls, path: Path) -> Self:
        fix = "Change to a folder in your repository, or make one with `git init`."
        if not path.is_dir():
            raise BadInput("not_a_repository", f"{path} is not a folder.", fix=fix)
        # A path can hold a newline, so the answers are parted by an option that git only echoes.
        questions = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
        parted = [word for question in questions for word in (question, "--next-answer")]
        done = Git(path).run("rev-parse", "--path-format=absolute", *parted, ok=(0, 128))
        if done.returncode:
            raise BadInput("not_a_repository", f"{path} is not in a git checkout: {complaint(done)}", fix=fix)
        root, git_dir, common_dir, object_format, _ = os.fsdecode(done.stdout).split("\n--next-answer\n")
        return cls(Path(root), Path(git_dir), Path(common_dir), object_format)

    @classmethod
    def create(cls, path: Path) -> Self:
        path.mkdir(parents=True, exist_ok=True)
        Git(path)("init", "--quiet")
        return cls.discover(path)

    @cached_property
    def config(self) -> dict[str, str]:
        """The owner's settings when first asked for. Names are in lower case, but for their middle part."""
        entries = (entry.partition("\n") for entry in split(self.git("config", "--list", "-z")))
        return {name: value if has_value else "true" for name, has_value, value in entries}

    @cached_property
    def promisors(self) -> list[str]:
        """The remotes from which a partial clone fetches what it lacks."""
        return [
            name.removeprefix("remote.").removesuffix(".promisor")
            for name, value in self.config.items()
            if name.endswith(".promisor") and value == "true"
        ]

    def fetch_missing(self, tree: str) -> None:
        """Make sure that a partial clone has a tree's contents. A diff asks for them all at once."""
        if self.promisors and b"\n?" in self.git("rev-list", "--objects", "--missing=print", tree):
            self.git("diff-tree", "-r", "--shortstat", self.empty_tree, tree)

    def identity(self) -> Identity | None:
        """Who the owner told git that they are. Git's guess from the host name is not used."""
        name, email = (
            self.config.get(f"author.{field}") or self.config.get(f"user.{field}")
            for field in ("name", "email")
        )
        return Identity(name, email) if name and email else None

    def branch_name(self) -> str | None:
        return self.git.line("branch", "--show-current") or None

    def is_dirty(self, but: Collection[str] = ()) -> bool:
        """Whether anything but these paths is uncommitted, untracked files included."""
        return any(entry[3:] not in but for entry in self._status())

    def ignored_files(self) -> list[str]:
        """An ignored folder is one entry, which ends with a slash."""
        return [entry[3:] for entry in self._status("--ignored=matching") if entry.startswith("!!")]

    def is_checked_out(self, branch: str) -> bool:
        ref = f"refs/heads/{branch}"
        if f"branch {ref}" in split(self.git("worktree", "list", "--porcelain", "-z")):
            return True
        worktrees = [self.common_dir, *self.common_dir.glob("worktrees/*")]
        notes = [worktree / name for worktree in worktrees for name in BRANCHES_IN_USE]
        return any(
            {ref, branch} & set(os.fsdecode(note.read_bytes()).split()) for note in notes if note.exists()
        )

    def refs(self, prefix: str) -> dict[str, str]:
        """The ids of the refs whose full names begin with `prefix`."""
        folder = prefix.rpartition("/")[0] or "refs"
        lines = self.git.line("for-each-ref", "--format=%(refname) %(objectname)", folder).split("\n")
        return {
            name: target
            for name, _, target in (x.partition(" ") for x in lines if x)
            if name.startswith(prefix)
        }

    def set_ref(self, ref: str, new: str, old: str | None = None) -> bool:
        """Given `old`, change the ref only if that is its value, where "" means that it does not exist."""
        try:
            self._update_ref(ref, ref, new, *([] if old is None else [old]))
        except Refused:
            if old is None or self.refs(ref).get(ref, "") == old:
                raise
            return False
        return True

    def delete_ref(self, ref: str) -> None:
        self._update_ref(ref, "-d", ref)

    def await_ref(self, ref: str) -> None:
        """Before writing one of our refs, which a killed git may have left locked."""
        if ref.startswith(OUR_REFS) and ".." not in ref:
            _outlast(self.common_dir / f"{ref}.lock")

    def _update_ref(self, ref: str, *args: str) -> None:
        self.await_ref(ref)
        self.git("update-ref", "--no-deref", *args)

    def _status(self, *options: str) -> list[str]:
        return split(
            self.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", *options)
        )


def _outlast(lock: Path) -> None:
    """Wait for a lock to go, and remove it if it is one that a killed git left."""
    with suppress(FileNotFoundError, NotADirectoryError):
        while abs(time.time() - lock.stat().st_mtime) < STALE_LOCK_SECONDS:
            time.sleep(0.01)
        lock.unlink()
