"""What `guard run` is to look at: a range, the index, or a push that git is about to make."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from towpath.git import Repository
from towpath.git.objects import OBJECT_ID
from towpath.git.program import Git
from towpath.guards.destination import Destination
from towpath.guards.outgoing import Outgoing
from towpath.model.errors import BadInput


@dataclass(frozen=True)
class Subject:
    repo: Repository
    tips: list[str]
    bases: list[str]
    """What the tips come after."""
    destination: Destination | None = None
    bases_are_there: bool = False
    """Git has said that the destination has the bases."""
    branches: Mapping[str, str] = field(default_factory=dict)
    """By tip, the branch that it is to be."""

    def beyond(self, known: Iterable[str]) -> Outgoing:
        return Outgoing(self.repo, self.tips, list(known), self.bases[0] if self.bases else None)


def of_range(repo: Repository, text: str, remote: str | None) -> Subject:
    """`A..B`, or one revision with all its history."""
    start, dots, end = text.rpartition("..")
    if start.endswith("."):
        raise BadInput("bad_range", f"{text!r} has three dots.", fix="Write --range A..B, with two.")
    if remote is not None and f"remote.{remote}.url" not in repo.config and not {*"/:"} & {*remote}:
        raise BadInput("unknown_remote", f"No remote is named {remote!r}.", fix="git remote -v")
    tip = object_named(repo, end or "HEAD")
    bases = [object_named(repo, start or "HEAD", "^{commit}")] if dots and not _is_absent(start) else []
    name = repo.git.line("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", end or "HEAD")
    destination = Destination(repo, remote) if remote is not None else None
    return Subject(repo, [tip], bases, destination, branches=_branches({name: tip}))


def of_index(repo: Repository) -> Subject:
    """The tree is written from a copy of the index. While it commits, git may name another than the usual."""
    index = Path(os.environ.get("GIT_INDEX_FILE") or repo.git_dir / "index")
    with tempfile.TemporaryDirectory(prefix="towpath-") as scratch:
        if index.exists():
            shutil.copy2(index, f"{scratch}/index")
        variables = {"GIT_INDEX_FILE": f"{scratch}/index"}
        tree = Git(repo.root, ("core.splitIndex=false",), variables).line("write-tree")
    head, branch = repo.resolve("HEAD"), repo.branch_name()
    return Subject(repo, [tree], [head] if head else [], branches={tree: branch} if branch else {})


def of_push(repo: Repository, url: str, lines: Iterable[str]) -> Subject:
    """From what git gives a pre-push hook. A deleted ref sends nothing."""
    refs, olds = {}, []
    for words in filter(None, (line.rsplit(maxsplit=3) for line in lines)):
        if len(words) != 4 or not all(map(OBJECT_ID.fullmatch, words[1::2])):
            message = "The input is not what git gives a pre-push hook."
            raise BadInput("bad_push_input", message, fix="towpath guard run --range A..B")
        _, new, ref, old = words
        if not _is_absent(new):
            refs[ref] = new
            olds += [] if _is_absent(old) else [old]
    return Subject(repo, sorted(set(refs.values())), olds, Destination(repo, url), True, _branches(refs))


def of_pre_commit(repo: Repository, variables: Mapping[str, str]) -> Subject:
    """The pre-commit framework keeps git's input to itself, and describes one ref."""
    try:
        url, local, ref = (
            variables[f"PRE_COMMIT_{x}"] for x in ("REMOTE_URL", "LOCAL_BRANCH", "REMOTE_BRANCH")
        )
    except KeyError:
        message = "--pre-push needs the two arguments that git gives the hook."
        raise BadInput("bad_push_input", message, fix="towpath guard hook install") from None
    tip = object_named(repo, local)
    return Subject(repo, [tip], [], Destination(repo, url), branches=_branches({ref: tip}))


def object_named(repo: Repository, revision: str, suffix: str = "") -> str:
    done = repo.git.run("rev-parse", "--verify", "--end-of-options", revision + suffix, ok=(0, 1, 128))
    found = done.stdout.decode(errors="replace").strip()
    if done.returncode or not OBJECT_ID.fullmatch(found):
        raise BadInput(
            "bad_range", f"{revision!r} names nothing in this repository.", fix="git log --oneline"
        )
    return found


def _branches(refs: Mapping[str, str]) -> dict[str, str]:
    return {
        tip: ref.removeprefix("refs/heads/") for ref, tip in refs.items() if ref.startswith("refs/heads/")
    }


def _is_absent(name: str) -> bool:
    """Git and CI systems write zeros for a ref that does not exist."""
    return name in ("0" * 40, "0" * 64)
