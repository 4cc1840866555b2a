"""One invocation of an agent on this machine."""

import asyncio
import os
import time
from pathlib import Path

from msgspec.structs import replace

from towpath.agents import OURSELVES, Adapter, Invocation, adapter_for
from towpath.guards.redaction import redact_within, scrubbed
from towpath.journal import Blobs
from towpath.model.jobs import TurnJob, TurnOutput
from towpath.model.turns import Failure, Report, Usage
from towpath.process import Exit
from towpath.runners import Desk, Watcher
from towpath.runners.bench import Bench
from towpath.runners.site import WORKSPACE_DELETED, Site
from towpath.runners.transcript import Transcript

GLANCE_SECONDS = 0.5
LINGER_SECONDS = 3
"""How long a program may stay after its final event."""
STDERR_TAIL = 2000


class LocalTurn:
    def __init__(self, job: TurnJob, site: Site, memory: Path, blobs: Blobs) -> None:
        self.job, self.site, self.blobs = job, site, blobs
        self.bench = Bench(job, site)
        self.process = site.process("agent")
        self.exchange, self.memory = site.directory / "exchange", memory
        self.cut_short: Failure | None = None
        cell = site.cell()
        self.adapter: Adapter = adapter_for(
            Invocation(
                agent=job.agent,
                run=site.run,
                role=job.role,
                task=job.task,
                attempt=job.attempt,
                schema=job.schema,
                read_only=job.save_to is None,
                usd=job.usd,
                conversation=job.conversation,
                mcp=site.config.mcp | ({"towpath": self.bench.counter.server} if job.tools else {}),
                commands=tuple(job.commands.values()),
                confined=site.sandbox.name != "none",
                workspace=cell.workspace,
                home=cell.home,
                temp=cell.temp,
                exchange=self.exchange,
                memory=memory,
                owner_home=Path.home(),
                environ=os.environ,
            )
        )

    async def run(self, watch: Watcher, desk: Desk) -> TurnOutput:
        async with self.bench.serving(desk):
            if not self.process.started and not self.site.stopping:
                with self.site.excusing_loss():
                    await self._start()
            ended = await self._follow(watch)
        commit = self.job.commit
        if not self.process.started:
            report = Report(failure=Failure("stopped"), usage=Usage(usd=0))
        else:
            report, commit = self._report(ended), await self.bench.save()
            if self.site.is_lost:
                commit, report = self.job.commit, replace(report, result=None, failure=WORKSPACE_DELETED)
        guards = self.site.config.guards
        transcript = self.blobs.keep(scrubbed(self.process.stdout, guards))
        return TurnOutput(redact_within(report, guards), commit, ended.seconds, transcript)

    async def _start(self) -> None:
        job, site, counter, who = self.job, self.site, self.bench.counter, self.bench.who
        await self.bench.prepare()
        for folder in (self.exchange, self.memory):
            folder.mkdir(parents=True, exist_ok=True)
        prompt = site.directory / "prompt"
        prompt.write_text(job.prompt, encoding="utf-8")
        site.sandbox.furnish(site.cell())
        launch = self.adapter.launch()
        writable = (self.exchange, self.memory, counter.mailbox.calls, *launch.writable)
        readable = (counter.mailbox.path, *OURSELVES, *launch.readable)
        cell = site.cell(read_only=job.save_to is None, writable=writable, readable=readable)
        variables = {
            f"GIT_{side}_{field}": value
            for side in ("AUTHOR", "COMMITTER")
            for field, value in (("NAME", who.name), ("EMAIL", who.email))
        }
        variables["TOWPATH_TOOL"] = str(counter.command)
        if job.seat:
            variables["TOWPATH_SEAT"] = job.seat
        site.start(self.process, launch.argv, cell, job.seconds, variables | launch.env, prompt)

    async def _follow(self, watch: Watcher) -> Exit:
        adapter, transcript = self.adapter, Transcript(self.process.stdout)
        waiting = asyncio.ensure_future(self.site.wait(self.process))
        heard_last = time.monotonic()
        while True:
            await asyncio.wait([waiting], timeout=GLANCE_SECONDS)
            for line in transcript.lines(complete=waiting.done()):
                adapter.hear(line)
            if waiting.done():
                return waiting.result()
            adapter.glance()
            if not adapter.finished:
                heard_last = time.monotonic()
                used = adapter.spent()
                if not watch(adapter.activity, replace(used, usd=None) if adapter.enforces_slice else used):
                    self.cut_short = Failure("slice")
                    self.process.stop()
            elif time.monotonic() - heard_last > LINGER_SECONDS:
                self.process.stop()

    def _report(self, ended: Exit) -> Report:
        with self.process.stderr.open("a+b") as stderr:
            stderr.seek(max(0, stderr.tell() - STDERR_TAIL))
            tail = stderr.read().decode(errors="replace")
        if ended.ended == "exited":
            return self.adapter.report(ended.status, tail)
        if self.adapter.finished:
            return self.adapter.report(0, tail)
        failures = {
            "timeout": Failure("timeout", f"it ran for more than {self.job.seconds:g} s"),
            "flooded": Failure("crash", "it printed without end"),
        }
        failure = failures.get(ended.ended) or self.cut_short or Failure("stopped")
        return replace(self.adapter.report(ended.status, tail), result=None, failure=failure)
