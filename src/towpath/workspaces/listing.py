"""What a commit holds, and what a folder holds beyond that."""

import hashlib
import os
import stat
from functools import lru_cache
from pathlib import Path

from towpath.git import Repository
from towpath.git.program import split
from towpath.workspaces.disk import Found, children


class Listing:
    def __init__(self, repo: Repository, tree: str) -> None:
        self.tree = tree
        self.object_format = repo.object_format
        self.files: dict[str, str] = {}
        """Each file's "MODE blob ID"."""
        self.folders: set[str] = set()
        self.submodules: dict[str, str] = {}
        for line in split(repo.git("ls-tree", "-r", "-t", "-z", tree)):
            entry, _, path = line.partition("\t")
            if entry[7] == "b":
                self.files[path] = entry
            elif entry[7] == "t":
                self.folders.add(path)
            else:
                self.submodules[path] = entry.rpartition(" ")[2]
        self.attributes = "".join(
            f"{path} {entry}\n" for path, entry in self.files.items() if path.endswith(".gitattributes")
        )

    def tracks(self, path: str) -> bool:
        return path in self.files or path in self.folders or path in self.submodules

    def strays(self, top: Path) -> Found:
        """The outermost entries under `top` that the commit lacks, or has as another kind of thing."""
        found = {}
        pending = [""]
        while pending:
            prefix = pending.pop()
            for entry in children(f"{top}/{prefix}"):
                path = prefix + entry.name
                if path in self.files and (entry.is_file(follow_symlinks=False) or entry.is_symlink()):
                    continue
                if path in self.folders and entry.is_dir(follow_symlinks=False):
                    pending.append(f"{path}/")
                elif not (path in self.submodules and entry.is_dir(follow_symlinks=False)):
                    found[path] = entry
        return found

    def describe(self, file: Path) -> str:
        """The entry that a file would have if it were stored byte for byte."""
        status = file.lstat()
        digest = hashlib.new(self.object_format, b"blob %d\0" % status.st_size)
        if stat.S_ISLNK(status.st_mode):
            digest.update(os.fsencode(file.readlink()))
            return f"120000 blob {digest.hexdigest()}"
        with file.open("rb") as content:
            hashlib.file_digest(content, lambda: digest)
        return f"{'100755' if status.st_mode & stat.S_IXUSR else '100644'} blob {digest.hexdigest()}"


_remembered = lru_cache(maxsize=8)(Listing)


def listing_of(repo: Repository, commit: str) -> Listing:
    return _remembered(repo, repo.tree_of(commit))
