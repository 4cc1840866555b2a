"""Offer a turn to the agent that drives us. All of it is files, so no process has to stay up meanwhile."""

import asyncio

from msgspec import json
from msgspec.structs import replace

from towpath.guards.redaction import redact_within
from towpath.journal import Blobs
from towpath.model.host import WITH_THE_HOST, Offer, Submission, turn_id
from towpath.model.jobs import TurnJob, TurnOutput
from towpath.model.turns import Failure, Report, Usage
from towpath.runners import Desk, Watcher
from towpath.runners.counter import Counter
from towpath.runners.instructions import Mask, role_identity
from towpath.runners.local import LocalRunner
from towpath.runners.site import WORKSPACE_DELETED, Site
from towpath.runners.tray import Tray
from towpath.workspaces.disk import save

GLANCE_SECONDS = 0.1
WITHDRAWN = Submission(Report(failure=Failure("stopped")), 0)


class HostRunner(LocalRunner):
    """Checks, and the turns of other agents, run here as ever."""

    async def turn(self, job: TurnJob, watch: Watcher, desk: Desk) -> TurnOutput:
        if job.agent.kind != "host":
            return await super().turn(job, watch, desk)
        with self._site("agent", job.key) as site:
            site.siblings = job.siblings
            return await HostTurn(job, site, self.blobs).run(watch, desk)


class HostTurn:
    def __init__(self, job: TurnJob, site: Site, blobs: Blobs) -> None:
        self.job, self.site, self.blobs = job, site, blobs
        self.repo, self.tray = site.workspace.repo, Tray(site.directory)
        self.mask = Mask(self.repo, job.trusted, job.commit)
        self.counter = Counter(site.directory / "mailbox", job.tools, lambda: asyncio.to_thread(self._work))

    async def run(self, watch: Watcher, desk: Desk) -> TurnOutput:
        job, tray = self.job, self.tray
        self.counter.furnish()
        async with self.counter.serving(desk):
            if not tray.offer.exists() and not self.site.stopping:
                with self.site.excusing_loss():
                    await self._offer()
            while not (tray.answer.exists() or self.site.stopping or self.site.is_lost):
                watch(WITH_THE_HOST, Usage())
                await asyncio.sleep(GLANCE_SECONDS)
            watch("", Usage())
        commit, given, guards = job.commit, tray.submission or WITHDRAWN, self.site.config.guards
        if job.save_to and tray.offer.exists():
            with self.site.excusing_loss():
                self.repo.set_ref(job.save_to, commit := await asyncio.to_thread(self._work))
        if self.site.is_lost:
            commit, given = job.commit, Submission(Report(failure=WORKSPACE_DELETED), given.seconds)
        report = redact_within(replace(given.report, model=job.agent.model), guards)
        return TurnOutput(report, commit, given.seconds, self.blobs.put(json.encode(report)))

    async def _offer(self) -> None:
        job, site = self.job, self.site
        install = job.commands.get("install") if job.save_to else None
        await site.prepare(self.mask.shown, job.branch, install, site.config.limits.check_seconds)
        offer = Offer(
            id=turn_id(site.run, job.key),
            role=job.role,
            task=job.task,
            attempt=job.attempt,
            prompt=job.prompt,
            workspace=str(site.workspace.path),
            read_only=job.save_to is None,
            schema=job.schema,
            result_file=str(site.directory / "result"),
            env={"TOWPATH_TOOL": str(self.counter.command)} if job.tools else {},
        )
        save(self.tray.offer, offer)

    def _work(self) -> str:
        job = self.job
        tree = self.mask.lift(self.site.workspace.snapshot()) if job.save_to else None
        if tree is None or tree == self.repo.tree_of(job.commit):
            return job.commit
        who = role_identity(job.seat or job.role)
        return self.repo.commit(tree, [job.commit], f"Work on {job.task or 'no task'}", who)
