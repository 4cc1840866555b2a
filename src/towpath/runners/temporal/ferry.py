"""Commits travel between machines through a git remote, each under a ref of its own."""

import asyncio
from collections import deque
from collections.abc import Callable, Collection
from typing import TypeVar

from towpath.git import Repository
from towpath.git.program import complaint
from towpath.guards import push as guard
from towpath.guards.destination import Destination
from towpath.guards.redaction import redact
from towpath.guards.sending import push, refusal
from towpath.model.errors import BadInput, Refused
from towpath.model.guards import GuardReceipt, Guards

T = TypeVar("T")

PAUSES = (0.5, 2)
"""Before each further try at a remote that fails."""
AT_ONCE = 500
"""Refs in one command."""


def require_remote(repo: Repository, remote: str | None) -> str:
    if remote is None or f"remote.{remote}.url" not in repo.config:
        lack = f"{repo.root} has no remote {remote!r}" if remote else "[runner] names none"
        fix = (
            'Add one with `git remote add NAME URL`, and set remote = "NAME" under [runner] in towpath.toml.'
        )
        raise BadInput("bad_config", f"Commits reach workers through a git remote, and {lack}.", fix=fix)
    return remote


class Ferry:
    def __init__(self, repo: Repository, remote: str | None, guards: Guards, run: str) -> None:
        self.repo, self.remote, self.guards = repo, require_remote(repo, remote), guards
        self.folder = f"refs/towpath/jobs/{run}/"
        self._shared: set[str] = set()
        """Commits that are both here and there."""
        self._latest: deque[str] = deque(maxlen=8)
        self._waiting: set[str] = set()
        self._sending, self._fetching = asyncio.Lock(), asyncio.Lock()

    async def send(self, *commits: str) -> None:
        """Those that come while a push is under way go together in the next."""
        self._waiting.update(commits)
        if not self._shared.issuperset(commits):
            async with self._sending:
                if not self._shared.issuperset(commits):
                    batch, self._waiting = self._waiting.union(commits), set()
                    if not (receipt := await self.offer(*batch - self._shared)).passed:
                        raise refusal(receipt)

    async def offer(self, *commits: str) -> GuardReceipt:
        """They are pushed only if it passed."""
        receipt = await _insist(lambda: self._push(commits))
        if receipt.passed:
            self._share(commits)
        return receipt

    async def fetch(self, commit: str) -> None:
        if commit not in self._shared:
            async with self._fetching:
                if commit not in self._shared:
                    # No ref is made here, so git has to be told what we have.
                    tips = [f"--negotiation-tip={tip}" for tip in self._latest]
                    alone = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
                    arguments = ("fetch", "--quiet", *alone, *tips, "--", self.remote, self.folder + commit)
                    await _insist(lambda: self._git(*arguments))
                    self._share([commit])

    def clear(self, but: str) -> None:
        """The one that stays spares the next run from sending the whole history."""
        refs = Destination(self.repo, self.remote).refs or {}
        ours = [f":{ref}" for ref, commit in refs.items() if ref.startswith(self.folder) and commit != but]
        self._shared.clear()
        for start in range(0, len(ours), AT_ONCE):
            self._git(
                "push", "--quiet", "--no-follow-tags", "--", self.remote, *ours[start : start + AT_ONCE]
            )

    def _push(self, commits: Collection[str]) -> GuardReceipt:
        refs = {self.folder + commit: commit for commit in commits}
        receipt = guard.inspect(self.repo, self.guards, refs, self.remote)
        if receipt.passed:
            push(self.repo, self.guards, refs, self.remote, receipt, lambda _: None)
        else:  # If it is silent, all history looked new, and the findings may be old.
            self._git("ls-remote", "--", self.remote, "HEAD")
        return receipt

    def _share(self, commits: Collection[str]) -> None:
        self._shared.update(commits)
        self._latest.extend(commits)

    def _git(self, *arguments: str) -> None:
        if (done := self.repo.git.run(*arguments, ok=range(256))).returncode:
            said = redact(complaint(done)[:2000], self.guards)
            fix = f"See that `git ls-remote {self.remote}` works in {self.repo.root} with no prompt."
            raise Refused("git_failed", f"git {arguments[0]} failed at {self.remote}: {said}", fix=fix)


async def _insist(call: Callable[[], T]) -> T:
    for pause in PAUSES:
        try:
            return await asyncio.to_thread(call)
        except Refused:
            await asyncio.sleep(pause)
    return await asyncio.to_thread(call)
