"""One folder for jobs, and beside it the records that no job can write."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from towpath.git import Repository
from towpath.model import Record
from towpath.model.config import Command, shell_text
from towpath.model.errors import Refused
from towpath.workspaces.checkout import Checkout
from towpath.workspaces.copies import copy_in
from towpath.workspaces.disk import load, locked, make_folder, remove, save
from towpath.workspaces.gitdir import exclude
from towpath.workspaces.installation import Installation, manifests, survey
from towpath.workspaces.names import is_compiler_cache
from towpath.workspaces.snapshot import take_snapshot


class Start(Record, frozen=True):
    """What the last reset was asked for. It is on disk only if that reset finished."""

    commit: str
    branch: str
    copy: tuple[str, ...]
    copied: tuple[str, ...]
    installed_by: str | None
    """The command whose results are all there and right for this commit."""


class Workspace:
    def __init__(self, repo: Repository, directory: Path) -> None:
        self.repo = repo
        self.directory = directory.resolve()
        self.path = self.directory / "tree"
        self.number = int(directory.name) if directory.name.isdecimal() else 0
        self._start = self.directory / "start.json"
        self._installation = self.directory / "installation.json"

    def reset(self, commit: str, branch: str, copy: Sequence[str] = ()) -> None:
        """Hold exactly this commit's files, the copies, and what is still good of the last install."""
        with locked(self.directory) as lock:
            self._reset(Checkout(self.repo, commit, self.path, self.directory, lock), branch, copy)

    def snapshot(self) -> str:
        """The tree of whatever work is there now."""
        with self._opened() as (checkout, start):
            if self.path.is_symlink() or not self.path.is_dir():
                return checkout.listing.tree
            return take_snapshot(checkout, start.copied, load(self._installation, Installation))

    def needs_install(self, install: Command) -> bool:
        """Ask between `reset` and the first job. What another command installed is removed."""
        with self._opened() as (checkout, start):
            command = shell_text(install)
            if start.installed_by == command:
                return False
            installation = load(self._installation, Installation)
            if installation and installation.command != command:
                self._installation.unlink()
                self._reset(checkout, start.branch, start.copy)
            return True

    def installed(self, install: Command) -> None:
        """Record what install made, and undo what it did to tracked files."""
        with self._opened() as (checkout, start):
            for path, entry in checkout.listing.strays(self.path).items():
                if checkout.listing.tracks(path):
                    remove(entry.path)
            checkout.restore(start.branch)
            installation = survey(checkout, shell_text(install), set(start.copied))
            exclude(self.path, [*start.copied, *installation.tops])
            save(self._installation, installation)
            save(self._start, replace(start, installed_by=installation.command))

    def is_warm(self) -> bool:
        return self._installation.exists()

    def _reset(self, checkout: Checkout, branch: str, copy: Sequence[str]) -> None:
        self._start.unlink(missing_ok=True)
        make_folder(self.path)
        listing = checkout.listing
        strays = listing.strays(self.path)
        installation = load(self._installation, Installation)
        kept = installation.salvage(listing, strays) if installation else None
        if kept is None:
            self._installation.unlink(missing_ok=True)
        spared = {*(kept or ()), *(path for path in strays if is_compiler_cache(path, self.path, listing))}
        for path in strays.keys() - spared:
            remove(strays[path].path)

        whole = installation is not None and kept is not None and spared.issuperset(installation.tops)
        if installation and not whole:
            # uv builds a local project again only if its manifest is newer than the wheel that it cached.
            for path in manifests(listing):
                remove(self.path / path)
        checkout.restore(branch)
        copied = copy_in(checkout, copy)
        exclude(self.path, [*copied, *spared])
        installed_by = installation.command if installation and whole else None
        save(self._start, Start(checkout.commit, branch, tuple(copy), tuple(copied), installed_by))

    @contextmanager
    def _opened(self) -> Iterator[tuple[Checkout, Start]]:
        with locked(self.directory) as lock:
            start = load(self._start, Start)
            if start is None:
                message = f"The workspace {self.path} was not made ready, so it holds no work."
                raise Refused("workspace_not_ready", message, fix="towpath resume")
            yield Checkout(self.repo, start.commit, self.path, self.directory, lock), start
