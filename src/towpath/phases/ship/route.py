"""Where one branch goes, and how we look at what is there."""

import asyncio
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from towpath.engine.run import Run
from towpath.engine.siblings import needed_by
from towpath.git import Repository
from towpath.git.program import complaint
from towpath.github import GitHub
from towpath.model.errors import Refused
from towpath.model.shipping import CallMade, RemoteSeen, Shipment
from towpath.model.state import State


@dataclass(frozen=True)
class Sighting:
    """The remote, at one moment. We hold each of these commits."""

    target: str | None
    branch: str | None
    default_branch: str | None


@dataclass(frozen=True)
class Route:
    run: Run
    repo: Repository
    remote: str
    branch: str
    target: str
    epoch: int

    @classmethod
    def of(cls, run: Run) -> Self:
        """From the run's branch to the one that it started from."""
        started, remote = run.state.started, remote_of(run.repo, run.state)
        began = started.base_name.removeprefix("refs/heads/").removeprefix(f"{remote}/")
        return cls(run, run.repo, remote, started.branch, run.config.ship.target or began, run.state.epoch)

    @property
    def shipment(self) -> Shipment:
        return self.run.state.shipping.branches[self.branch]

    @cached_property
    def github(self) -> GitHub:
        if self.run.state.sides and os.environ.get("GH_REPO"):
            message = "GH_REPO names one repository, and this run has several."
            raise Refused("not_github", message, fix=f"Unset it, then `towpath ship {self.run.id}`.")
        return GitHub.of(self.repo, self.remote, self.calling)

    def calling(self, call: str) -> None:
        self.run.record(CallMade(call))

    async def heed(self) -> None:
        """Before what cannot be taken back, let the driver act on a signal, `cancel` or `undo`."""
        await asyncio.sleep(0.001)
        self.run.ledger.refresh()
        if self.run.state.cancelled or self.run.state.epoch != self.epoch:
            await asyncio.Future()

    def look(self) -> Sighting:
        names = (f"refs/heads/{self.target}", f"refs/heads/{self.branch}")
        lines = (line.split("\t") for line in self._ask("ls-remote", ("--symref",), "HEAD", *names))
        listed = [(ref, value) for value, ref in lines]
        heads = (value.removeprefix("ref: refs/heads/") for _, value in listed if value.startswith("ref: "))
        target, branch = (self._held(name, dict(listed).get(name)) for name in names)
        return Sighting(target, branch, next(heads, None))

    def saw(self, commit: str | None) -> None:
        """Record how much of the branch the remote has."""
        seen = RemoteSeen(self.branch, self.remote, commit)
        if self.shipment.sending or seen != self.shipment.seen:
            self.run.record(seen)

    def require_target(self, sighting: Sighting) -> str:
        if sighting.target is None:
            fix = f"Push that branch, or set target in [ship]; then `towpath ship {self.run.id}`."
            raise Refused("no_target", f"{self.remote} has no branch {self.target} to merge into.", fix=fix)
        return sighting.target

    def _held(self, ref: str, commit: str | None) -> str | None:
        """It is fetched under a ref of ours, so that none of the owner's moves."""
        if commit is None or self.repo.resolve(commit):
            return commit
        ours = self.run.state.ref(f"remote/{ref.removeprefix('refs/heads/')}")
        self.repo.await_ref(ours)
        options = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
        self._ask("fetch", options, f"+{ref}:{ours}")
        return self.repo.resolve(ours)

    def _ask(self, verb: str, options: tuple[str, ...], *refs: str) -> list[str]:
        self.calling(f"git {verb} {self.remote} {' '.join(refs)}")
        done = self.repo.git.run(verb, *options, "--", self.remote, *refs, ok=range(256))
        if done.returncode:
            fix = f"Once `git ls-remote {self.remote}` works with no prompt: towpath ship {self.run.id}"
            raise Refused("remote_unreachable", f"git {verb} failed: {complaint(done)}", fix=fix)
        return done.stdout.decode(errors="replace").splitlines()


def upstream(line: Run) -> list[Run]:
    """The other repositories whose work this one's needs."""
    needed = needed_by(line.state, (entry.task for entry in line.state.entries))
    others = (each for each in line.lines if each is not line)
    return [each for each in others if any(entry.task in needed for entry in each.state.entries)]


def remote_of(repo: Repository, state: State) -> str:
    """The one that is configured, or that the run's base follows, or the only one, or `origin`."""
    names = repo.git.line("remote").splitlines()
    base = state.started.base_name
    followed = repo.config.get(f"branch.{base}.remote", base.partition("/")[0])
    chosen = state.config.ship.remote
    likely = [chosen] if chosen else [followed, *names[:1] * (len(names) == 1), "origin"]
    if remote := next((name for name in likely if name in names), None):
        return remote
    message = f"Which remote is meant? There are: {', '.join(names)}." if names else "There is no remote."
    fix = f"`git remote add origin URL`, or set remote in [ship]; then `towpath ship {state.id}`."
    raise Refused("no_remote", message, fix=fix)
