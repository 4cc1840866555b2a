"""Bring the files that `[workspace] copy` names from the owner's checkout."""

import glob
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from towpath.model.errors import BadInput, Refused
from towpath.workspaces.checkout import Checkout


def copy_in(checkout: Checkout, patterns: Sequence[str]) -> list[str]:
    """Copy what the commit does not have, and return the paths that must never be committed."""
    paths = dict.fromkeys(
        path
        for pattern in patterns
        for match in _matches(checkout, pattern)
        for path in _untracked(checkout, match)
    )
    for path in paths:
        try:
            _copy(checkout, PurePosixPath(path))
        except OSError as error:
            fix = "Make it readable, or take it out of `[workspace] copy` in towpath.toml."
            raise Refused(
                "copy_failed", f"Could not copy {path} into a workspace: {error}", fix=fix
            ) from error
    return list(paths)


def _matches(checkout: Checkout, pattern: str) -> list[str]:
    path, root = PurePosixPath(pattern), checkout.repo.root
    if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in pattern:
        raise BadInput(
            "bad_copy_path",
            f"{pattern!r} does not name something inside the repository.",
            fix='Write `[workspace] copy` entries from the top of the repository, as in copy = [".env"].',
        )
    if os.path.lexists(root / path):
        return [str(path)]
    found = glob.glob(str(path), root_dir=root, recursive=True, include_hidden=True)  # noqa: PTH207
    return sorted(match.rstrip("/") for match in found) or [str(path)]


def _untracked(checkout: Checkout, path: str) -> Iterator[str]:
    listing, source = checkout.listing, checkout.repo.root / path
    if path in listing.folders:
        for child in sorted(source.iterdir()) if source.is_dir() else ():
            yield from _untracked(checkout, f"{path}/{child.name}")
    elif not listing.tracks(path) and ".git" not in path.split("/"):
        yield path


def _copy(checkout: Checkout, path: PurePosixPath) -> None:
    source, target = checkout.repo.root / path, checkout.top / path
    # A commit can put a link, which may lead anywhere, where the owner has a folder.
    parents = [checkout.top / parent for parent in path.parents]
    if os.path.lexists(target) or any(parent.is_symlink() or parent.is_file() for parent in parents):
        return
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    elif source.is_file():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
