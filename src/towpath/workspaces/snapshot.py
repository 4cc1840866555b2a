"""Turn the files that a job left into a tree in the owner's repository."""

import os
import shutil
import stat
from collections.abc import Collection

from towpath.git.program import Git, join, split
from towpath.workspaces import names
from towpath.workspaces.checkout import Checkout
from towpath.workspaces.disk import Found, descend, is_folder, permit, remove
from towpath.workspaces.installation import Installation


def take_snapshot(checkout: Checkout, copied: Collection[str], installation: Installation | None) -> str:
    """We do the walking, so that git never enters a repository that a job made."""
    listing = checkout.listing
    strays = listing.strays(checkout.top)
    index = checkout.records / "snapshot-index"
    shutil.copy2(checkout.index, index)
    git = checkout.git(index)

    added = _new_files(checkout, strays, copied, installation)
    replaced = [path for path in strays if path in listing.files]
    if unseen := [*listing.submodules, *replaced]:
        git("update-index", "--skip-worktree", "-z", "--stdin", input=join(unseen))
    edited, deleted = _changed_files(checkout, git)
    if ".gitmodules" in (*edited, *deleted):
        deleted += [path for path in listing.submodules if not (checkout.top / path).exists()]

    if removed := [*deleted, *replaced]:
        git("update-index", "--force-remove", "-z", "--stdin", input=join(removed))
    if written := [*edited, *added]:
        git("update-index", "--add", "--replace", "-z", "--stdin", input=join(written))
    return git.line("write-tree") if removed or written else listing.tree


def _changed_files(checkout: Checkout, git: Git) -> tuple[list[str], list[str]]:
    """The tracked files that were edited, and those that were deleted."""
    items = split(git("diff-files", "-z", "--name-status", "--no-renames"))
    edited, deleted = [], []
    for status, path in zip(items[::2], items[1::2], strict=True):
        if status == "D":
            deleted.append(path)
            continue
        permit(checkout.top / path, stat.S_IRUSR)
        # Git would normalise an untouched file that was committed against its attributes.
        if checkout.listing.describe(checkout.top / path) != checkout.listing.files[path]:
            edited.append(path)
    return edited, deleted


def _new_files(
    checkout: Checkout, strays: Found, copied: Collection[str], installation: Installation | None
) -> list[str]:
    never = {*copied, *(installation.dependencies if installation else ())}

    def is_no_work(path: str, entry: os.DirEntry[str]) -> bool:
        if is_folder(entry):
            if names.is_compiler_cache(path, checkout.top, checkout.listing):
                return True
        elif not (entry.is_symlink() or entry.is_file()):
            remove(entry.path)  # Git would wait for ever on a pipe named .gitignore.
            return True
        elif installation and installation.is_untouched(path, entry, checkout.listing):
            return True
        return (
            entry.name == ".git"
            or path in never
            or path in names.DROPPINGS
            or names.is_environment(path, checkout.top)
        )

    outer = _not_ignored(
        checkout, {path: entry for path, entry in strays.items() if not is_no_work(path, entry)}
    )
    inner = {path: entry for path, entry in descend(outer, is_no_work).items() if path not in outer}
    files = [path for path, entry in (outer | _not_ignored(checkout, inner)).items() if not is_folder(entry)]
    for path in files:
        permit(checkout.top / path, stat.S_IRUSR)
    return files


def _not_ignored(checkout: Checkout, found: Found) -> Found:
    if not found:
        return found
    # check-ignore refuses literal pathspecs, but takes a path that begins with ./ literally.
    git = checkout.git(checkout.records / "no-index", GIT_LITERAL_PATHSPECS="0")
    asked = join(f"./{path}" for path in found)
    ignored = set(
        split(git.run("check-ignore", "--no-index", "-z", "--stdin", input=asked, ok=(0, 1)).stdout)
    )
    return {path: entry for path, entry in found.items() if f"./{path}" not in ignored}
