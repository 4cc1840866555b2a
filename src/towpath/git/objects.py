"""Read and make commits and trees, with no checkout."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Literal

from towpath.git.program import PRIVATE_INDEX_SETTINGS, Git, join, split
from towpath.model import Record

OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Identity(Record, frozen=True):
    name: str
    email: str


class Change(Record, frozen=True):
    path: str
    status: Literal["A", "M", "D"]


class Merge(Record, frozen=True):
    """If there are conflicts, the tree holds their markers."""

    tree: str
    conflicts: tuple[str, ...] = ()


class Objects:
    def __init__(self, root: Path, git_dir: Path, object_format: str) -> None:
        self.root = root
        self.git_dir = git_dir
        self.object_format = object_format
        self.git = Git(root)
        self._trees: dict[str, str] = {}
        self._parents: dict[str, tuple[str, ...]] = {}
        self._known_differences = lru_cache(maxsize=32)(self._diff_tree)

    @cached_property
    def empty_tree(self) -> str:
        return self.git.line("mktree")

    def resolve(self, rev: str) -> str | None:
        """The commit that any text names, if it names one."""
        if "\0" in rev:
            return None
        done = self.git.run("rev-parse", "--verify", "--end-of-options", f"{rev}^{{commit}}", ok=(0, 1, 128))
        found = done.stdout.decode(errors="replace").strip()
        return found if done.returncode == 0 and OBJECT_ID.fullmatch(found) else None

    def tree_of(self, commit: str) -> str:
        if commit in self._trees:
            return self._trees[commit]
        tree = self.git.line("rev-parse", "--verify", "--end-of-options", f"{commit}^{{tree}}")
        if OBJECT_ID.fullmatch(commit):
            self._trees[commit] = tree
        return tree

    def commit(self, tree: str, parents: Sequence[str], message: str, author: Identity) -> str:
        people = {
            f"GIT_{role}_{field}": value
            for role in ("AUTHOR", "COMMITTER")
            for field, value in (("NAME", author.name), ("EMAIL", author.email))
        }
        text = message.replace("\0", "").rstrip("\n") + "\n"
        options = [word for parent in parents for word in ("-p", parent)]
        commit = Git(self.root, variables=people).line(
            "commit-tree", "--no-gpg-sign", *options, tree, input=text.encode(errors="replace")
        )
        self._trees[commit], self._parents[commit] = tree, tuple(parents)
        return commit

    def subjects(self, commit: str, n: int) -> list[str]:
        """The newest first, without merges, which say nothing of a project's style."""
        output = self.git(
            "rev-list", "--no-commit-header", "--no-merges", "--format=%s", f"-{n}", commit, "--"
        )
        return output.decode(errors="replace").split("\n")[:-1]

    def is_ancestor(self, a: str, b: str) -> bool:
        return self.git.run("merge-base", "--is-ancestor", a, b, ok=(0, 1)).returncode == 0

    def commits_between(self, a: str, b: str) -> list[str]:
        """Those after `a` up to `b`, along first parents, oldest first."""
        return self.git.line("rev-list", "--first-parent", "--reverse", f"{a}..{b}", "--").split()

    def read(self, treeish: str, path: str) -> bytes | None:
        if "\0" in path or ".." in path.split("/"):
            return None
        output = self.git("cat-file", "--batch", "-z", input=join([f"{self.tree_of(treeish)}:{path}"]))
        header = re.match(rb"[0-9a-f]+ blob \d+\n", output)
        return output[header.end() : -1] if header else None

    def files(self, treeish: str) -> list[str]:
        return split(self.git("ls-tree", "-r", "-z", "--name-only", treeish))

    def changes(self, a: str, b: str) -> list[Change]:
        return [
            Change(path, "A" if status == "A" else "D" if status == "D" else "M")
            for path, _, _, status in self._differences(a, b)
        ]

    def diff(self, a: str, b: str, paths: Sequence[str] = ()) -> str:
        """A patch to read. Only its content can make a file binary, so no attribute hides one."""
        options = ("-p", "-M", "--text", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
        patch = self.git("diff-tree", *options, a, b, "--", *paths).decode(errors="replace")
        return "".join(map(_legible, re.split(r"(?m)^(?=diff --git )", patch)))

    def graft(self, tree: str, source: str, paths: Iterable[str]) -> str:
        """`tree`, with these files or folders as they are in `source`."""
        wanted = set(map(PurePosixPath, paths))
        entries = [
            f"{mode} {blob}\t{path}"
            for path, mode, blob, _ in self._differences(tree, source)
            if not wanted.isdisjoint((PurePosixPath(path), *PurePosixPath(path).parents))
        ]
        return self._edit(tree, entries)

    def write(self, tree: str, contents: Mapping[str, bytes]) -> str:
        """`tree`, with these contents. A file that it had keeps its mode."""
        listed = split(self.git("ls-tree", "-r", "-z", tree, "--", *contents))
        modes = {entry.partition("\t")[2]: entry[:6] for entry in listed}
        entries = [
            f"{modes.get(path, '100644')} {self._store('blob', content)}\t{path}"
            for path, content in contents.items()
        ]
        return self._edit(tree, entries)

    def merge(self, base: str, ours: str, theirs: str) -> Merge:
        """Apply what changed from `base` to `theirs` on top of `ours`, whatever their history."""
        if ours == base:
            return Merge(self.tree_of(theirs))
        return self.merge_commits(self._as_child(ours, base), self._as_child(theirs, base))

    def merge_commits(self, ours: str, theirs: str) -> Merge:
        """As `git merge` would."""
        options = ("--write-tree", "-z", "--name-only", "--no-messages")
        done = self.git.run("merge-tree", *options, ours, theirs, ok=(0, 1))
        tree, *conflicts = split(done.stdout)
        return Merge(tree, tuple(conflicts))

    def _as_child(self, commit: str, parent: str) -> str:
        """Git 2.39 cannot be told a merge base, so give it commits that have no other."""
        if self._parents.get(commit) == (parent,):
            return commit
        nobody = "Towpath <merge@towpath.invalid> 0 +0000"
        text = f"tree {self.tree_of(commit)}\nparent {parent}\nauthor {nobody}\ncommitter {nobody}\n\n"
        return self._store("commit", text.encode())

    def _store(self, kind: str, content: bytes) -> str:
        return self.git.line("hash-object", "-w", "-t", kind, "--stdin", input=content)

    def _differences(self, a: str, b: str) -> list[tuple[str, str, str, str]]:
        """What two ids differ in never changes, as it may between two names."""
        if not (OBJECT_ID.fullmatch(a) and OBJECT_ID.fullmatch(b)):
            return self._diff_tree(a, b)
        a, b = self._trees.get(a, a), self._trees.get(b, b)
        return [] if a == b else self._known_differences(a, b)

    def _diff_tree(self, a: str, b: str) -> list[tuple[str, str, str, str]]:
        """Each path that differs, with its mode and id in `b` (zeros if absent) and git's status letter."""
        items = split(
            self.git("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", a, b, "--")
        )
        return [
            (path, mode, blob, status)
            for (_, mode, _, blob, status), path in zip(map(str.split, items[::2]), items[1::2], strict=True)
        ]

    def _edit(self, tree: str, entries: Sequence[str]) -> str:
        import tempfile

        if not entries:
            return self.tree_of(tree)
        with tempfile.TemporaryDirectory(prefix="towpath-") as scratch:
            git = Git(self.root, PRIVATE_INDEX_SETTINGS, {"GIT_INDEX_FILE": f"{scratch}/index"})
            git("read-tree", tree)
            git("update-index", "-z", "--index-info", input=join(entries))
            return git.line("write-tree")


def _legible(patch: str) -> str:
    """One file's patch, without its body if that is binary. A stray NUL does not make it so."""
    header, _, body = patch.partition("\n@@ ")
    if "\0" in body and 20 * (body.count("\0") + body.count("\ufffd")) > len(body):
        return f"{header}\nBinary files differ\n"
    return patch.replace("\0", "\\0")
