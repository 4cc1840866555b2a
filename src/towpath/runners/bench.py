"""A turn's workspace and its tools, whoever takes the turn."""

import asyncio
from contextlib import AbstractAsyncContextManager

from towpath.model.jobs import TurnJob
from towpath.runners import Desk
from towpath.runners.counter import Counter
from towpath.runners.instructions import Mask, role_identity
from towpath.runners.site import Site


class Bench:
    def __init__(self, job: TurnJob, site: Site) -> None:
        self.job, self.site, self.repo = job, site, site.workspace.repo
        self.mask = Mask(self.repo, job.trusted, job.commit)
        self.who = role_identity(job.seat or job.role)
        self.counter = Counter(site.directory / "mailbox", job.tools, lambda: asyncio.to_thread(self._work))

    def serving(self, desk: Desk) -> AbstractAsyncContextManager[None]:
        self.counter.furnish()
        return self.counter.serving(desk)

    async def prepare(self) -> None:
        """An install that fails is no reason to stop: mending it may be the task."""
        job, site = self.job, self.site
        install = job.commands.get("install") if job.save_to else None
        await site.prepare(self.mask.shown, job.branch, install, site.config.limits.check_seconds)

    async def save(self) -> str:
        """The commit that the turn leaves, kept under its ref."""
        if self.job.save_to:
            with self.site.excusing_loss():
                return await asyncio.to_thread(self._keep, self.job.save_to)
        return self.job.commit

    def _keep(self, ref: str) -> str:
        self.repo.set_ref(ref, commit := self._work())
        return commit

    def _work(self) -> str:
        """A commit of the workspace as it is now."""
        job = self.job
        if not job.save_to:
            return job.commit
        tree = self.mask.lift(self.site.workspace.snapshot())
        if tree == self.repo.tree_of(job.commit):
            return job.commit
        return self.repo.commit(tree, [job.commit], f"Work on {job.task or 'no task'}", self.who)
