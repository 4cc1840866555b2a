"""A clone of Towpath. Its branch only ever goes forward, and a pin is a detached HEAD."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from towpath.git.program import Git, complaint, split
from towpath.model.errors import BadInput, Refused
from towpath.upkeep.upgrade.remote import Remote

FETCH = ["--no-prune", "--no-recurse-submodules", "--no-write-fetch-head"]
PIN = "refs/towpath-pin"


class Checkout:
    def __init__(self, root: Path, seconds: float, locks: Sequence[int]) -> None:
        self.root, self.seconds, self.git = root, seconds, Git(root, locks=tuple(locks))
        self.typed = shlex.join(["git", "-C", str(root)])

    @property
    def head(self) -> str:
        return self.git.line("rev-parse", "HEAD")

    @property
    def branch(self) -> str:
        return self.git.line("branch", "--show-current")

    def advance(self) -> None:
        branch = self.branch
        remote, source, tracking = self._upstream(branch)
        if not tracking:
            fix = f"{self.typed} branch --set-upstream-to=origin/HEAD && towpath upgrade"
            raise Refused(
                "upgrade_no_source", f"The branch {branch} in {self.root} follows no other.", fix=fix
            )
        self._remote(remote).ask("fetch", FETCH, f"+{source}:{tracking}")
        if self._is_ancestor(tracking, "HEAD"):
            return
        if not self._is_ancestor("HEAD", tracking):
            message = (
                f"{self.root} has commits of its own, so it cannot be fast-forwarded. Nothing was changed."
            )
            rebase = f"{self.typed} rebase --autostash {shlex.quote(tracking)}"
            fix = f"{self._keeping()} && {rebase} && towpath upgrade"
            raise Refused("upgrade_diverged", message, fix=fix)
        self._move(tracking, "merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", tracking)

    def go_to(self, name: str) -> None:
        """Follow a branch of this clone, or else stay at a tag or a commit."""
        if not self.branch and not self.git.line("for-each-ref", "--count=1", "--contains", "HEAD"):
            message = f"{self.root} has commits that are on no branch. Nothing was changed."
            fix = f"{self._keeping()} && towpath upgrade --to {shlex.quote(name)}"
            raise Refused("upgrade_diverged", message, fix=fix)
        if self._commit(f"refs/heads/{name}"):
            self._move(f"refs/heads/{name}", "switch", "--no-overwrite-ignore", name, to=name)
            self.advance()
        else:
            commit = self._commit(name) or self._fetched(name)
            self._move(commit, "switch", "--no-overwrite-ignore", "--detach", commit, to=name)

    def _fetched(self, name: str) -> str:
        remote = self._remote(self._upstream(self.branch)[0] or "origin")
        found = remote.refs(name)
        if source := f"refs/tags/{name}" if "tag" in found else re.fullmatch(r"[0-9a-f]{40}", name) and name:
            remote.ask("fetch", FETCH, f"+{source}:{PIN}")
            return self.git.line("rev-parse", f"{PIN}^{{commit}}")
        if re.fullmatch(r"[0-9a-f]{4,}", name):  # Only the whole history can say what a short id means.
            is_shallow = self.git.line("rev-parse", "--is-shallow-repository") == "true"
            remote.ask("fetch", FETCH + ["--unshallow"] * is_shallow)
        if commit := self._commit(name):
            return commit
        message = f"{name!r} is no tag or commit of {remote.place}, nor a branch in {self.root}."
        raise BadInput("bad_ref", message, fix=f"{self.typed} ls-remote --tags {shlex.quote(remote.place)}")

    def _move(self, target: str, *args: str, to: str | None = None) -> None:
        """Git refuses, and changes nothing, if a byte of the owner's is in the way."""
        if (done := self.git.run(*args, ok=range(256))).returncode == 0:
            return
        if not (paths := self._in_the_way(target)):
            message = f"git {args[0]} failed in {self.root}: {complaint(done)}"
            raise Refused("upgrade_failed", message, fix=f"{self.typed} status")
        again = "towpath upgrade" + (f" --to {shlex.quote(to)}" if to else "")
        raise Refused(
            "upgrade_conflict",
            f"The new version would overwrite your {', '.join(paths)} in {self.root}. Nothing was changed. "
            f"This sets your edits aside, and `{self.typed} stash pop` brings them back:",
            fix=f"{self.typed} stash push --all -- {shlex.join(paths)} && {again}",
        )

    def _in_the_way(self, target: str) -> list[str]:
        def changed(*args: str) -> set[str]:
            return set(split(self.git("diff", "--name-only", "--no-renames", "-z", *args, "--")))

        added = {
            path for path in changed("--diff-filter=A", "HEAD", target) if os.path.lexists(self.root / path)
        }
        return sorted(changed("HEAD", target) & (changed("HEAD") | changed("--cached")) | added)

    def _keeping(self) -> str:
        return f"{self.typed} branch --force kept-{self.head[:12]}"

    def _upstream(self, branch: str) -> list[str]:
        """The remote, the ref there, and its copy here."""
        fields = "--format=%(upstream:remotename) %(upstream:remoteref) %(upstream)"
        return (self.git.line("for-each-ref", fields, f"refs/heads/{branch}") * bool(branch) or "  ").split(
            " "
        )

    def _remote(self, name: str) -> Remote:
        return Remote(name, self.seconds, str(self.root))

    def _commit(self, name: str) -> str:
        done = self.git.run("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", ok=(0, 1))
        return done.stdout.decode().strip()

    def _is_ancestor(self, a: str, b: str) -> bool:
        return not self.git.run("merge-base", "--is-ancestor", a, b, ok=(0, 1)).returncode
