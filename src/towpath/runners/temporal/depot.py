"""What a worker keeps for one run: local runners, and the way to the remote."""

import os
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from towpath.git import Repository
from towpath.journal import Blobs
from towpath.model import digest
from towpath.model.config import SandboxSettings
from towpath.model.errors import Refused
from towpath.runners.local import LocalRunner
from towpath.runners.temporal.ferry import Ferry
from towpath.runners.temporal.messages import KEPT_DAYS, Order
from towpath.sandbox import Sandbox
from towpath.workspaces import Pool
from towpath.workspaces.disk import remove


class Depot:
    def __init__(
        self, directory: Path, state: Path, repos: Mapping[str | None, Repository], remote: str | None
    ) -> None:
        """`state` is what the sandbox hides."""
        self.directory, self.state, self.repos, self.remote = directory, state, repos, remote
        self._runners: dict[str, LocalRunner] = {}
        self._ferries: dict[str, Ferry] = {}

    def folder(self, order: Order) -> Path:
        """It has the run's own name, which jobs are told."""
        return self.directory / "runs" / order.run.rpartition("/")[2]

    def runner(self, order: Order) -> LocalRunner:
        if (key := digest(order.run, order.repo, order.config)) not in self._runners:
            repo, folder = self.repo(order.repo), self.folder(order)
            pool = Pool(repo, self.directory / "w", tenant=order.repo or "")
            sandbox = _sandbox(order.config.sandbox, self.state)
            self._runners[key] = LocalRunner(folder, order.config, sandbox, pool, Blobs(folder / "blobs"))
        return self._runners[key]

    def ferry(self, order: Order, repo: str | None) -> Ferry:
        """Only the job's own repository is pushed from, so the order's guards are the right ones."""
        guards = order.config.guards
        if (key := digest(order.run, repo, guards)) not in self._ferries:
            self._ferries[key] = Ferry(self.repo(repo), self.remote, guards, order.run)
        return self._ferries[key]

    def repo(self, name: str | None) -> Repository:
        if name not in self.repos:
            fix = f"Clone it there, and give its path under [repositories.{name}] in that towpath.toml."
            raise Refused("worker_failed", f"It has no clone of the repository {name}.", fix=fix)
        return self.repos[name]

    def tidy(self) -> None:
        """While no job is in hand, drop what belongs to runs that have long sent none."""
        pool, oldest = Pool(self.repos[None], self.directory / "w"), time.time() - KEPT_DAYS * 86_400
        stale = [
            path.parent for path in self.directory.glob("runs/*/orders") if path.stat().st_mtime < oldest
        ]
        for folder in stale:
            for holder in pool.holders():
                if holder.startswith(f"{folder.name}/"):
                    pool.release(holder)
            remove(folder)
        if stale and not any(self.directory.glob("runs/*/orders")):
            pool.remove_free()
        self._runners.clear()
        self._ferries.clear()


@cache
def _sandbox(settings: SandboxSettings, state: Path) -> Sandbox:
    return Sandbox.choose(settings, state, os.environ)
