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
from towpath.runners.bench import Bench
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
        with self._site("agent", job.key, job.siblings) as site:
            return await HostTurn(job, site, self.blobs).run(watch, desk)


class HostTurn:
    def __init__(self, job: TurnJob, site: Site, blobs: Blobs) -> None:
        self.job, self.site, self.blobs = job, site, blobs
        self.bench, self.tray = Bench(job, site), Tray(site.directory)

    async def run(self, watch: Watcher, desk: Desk) -> TurnOutput:
        job, tray = self.job, self.tray
        async with self.bench.serving(desk):
            if not tray.offer.exists() and not self.site.stopping:
                with self.site.excusing_loss():
                    await self._offer()
            while not (tray.answer.exists() or self.site.stopping or self.site.is_lost):
                watch(WITH_THE_HOST, Usage())
                await asyncio.sleep(GLANCE_SECONDS)
            watch("", Usage())
        commit = await self.bench.save() if tray.offer.exists() else job.commit
        given = tray.submission or WITHDRAWN
        if self.site.is_lost:
            commit, given = job.commit, Submission(Report(failure=WORKSPACE_DELETED), given.seconds)
        report = redact_within(replace(given.report, model=job.agent.model), self.site.config.guards)
        return TurnOutput(report, commit, given.seconds, self.blobs.put(json.encode(report)))

    async def _offer(self) -> None:
        job, site = self.job, self.site
        await self.bench.prepare()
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
            env={"TOWPATH_TOOL": str(self.bench.counter.command)} if job.tools else {},
        )
        save(self.tray.offer, offer)
