"""The objects whose keys the owner has declared harmless.

The list is in the git directory, where no commit and no agent can add to it.
"""

from collections.abc import Iterable
from pathlib import Path

from towpath.git import Repository


def own_folder(repo: Repository) -> Path:
    return repo.common_dir / "towpath"


def allowed(repo: Repository) -> frozenset[str]:
    folder = own_folder(repo) / "allowed"
    return frozenset(file.name for file in folder.glob("*"))


def allow(repo: Repository, blobs: Iterable[str]) -> None:
    """One empty file an object, so that two writers cannot lose each other's answers."""
    folder = own_folder(repo) / "allowed"
    folder.mkdir(parents=True, exist_ok=True)
    for blob in blobs:
        (folder / blob).touch()


def revoke(repo: Repository, blobs: Iterable[str]) -> None:
    for blob in blobs:
        (own_folder(repo) / "allowed" / blob).unlink(missing_ok=True)
