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
from towpath.runners.counter import Counter
from towpath.runners.instructions import Mask, role_identity
from towpath.runners.site import WORKSPACE_DELETED, Site
from towpath.runners.transcript import Transcript

GLANCE_SECONDS = 0.5
LINGER_SECONDS = 3
"""How long a program may stay after its final event."""
STDERR_TAIL = 2000


class LocalTurn:
    def __init__(self, job: TurnJob, site: Site, memory: Path, blobs: Blobs) -> None:
        self.job, self.site, self.blobs = job, site, blobs
        self.repo = site.workspace.repo
        self.process = site.process("agent")
        self.exchange, self.memory = site.directory / "exchange", memory
        self.cut_short: Failure | None = None
        self.mask = Mask(self.repo, job.trusted, job.commit)
        self.who = role_identity(job.seat or job.role)
        self.counter = Counter(site.directory / "mailbox", job.tools, lambda: asyncio.to_thread(self._work))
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
                mcp=site.config.mcp | ({"towpath": self.counter.server} if job.tools else {}),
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
        self.counter.furnish()
        async with self.counter.serving(desk):
            if not self.process.started and not self.site.stopping:
                with self.site.excusing_loss():
                    await self._start(self.mask.shown)
            ended = await self._follow(watch)
        commit = self.job.commit
        if not self.process.started:
            report = Report(failure=Failure("stopped"), usage=Usage(usd=0))
        else:
            report = self._report(ended)
            if self.job.save_to:
                with self.site.excusing_loss():
                    commit = await asyncio.to_thread(self._save, self.job.save_to)
            if self.site.is_lost:
                commit, report = self.job.commit, replace(report, result=None, failure=WORKSPACE_DELETED)
        guards = self.site.config.guards
        transcript = self.blobs.keep(scrubbed(self.process.stdout, guards))
        return TurnOutput(redact_within(report, guards), commit, ended.seconds, transcript)

    async def _start(self, commit: str) -> None:
        job, site = self.job, self.site
        # An install that fails is no reason to stop: mending it may be the task.
        install = job.commands.get("install") if job.save_to else None
        await site.prepare(commit, job.branch, install, site.config.limits.check_seconds)
        for folder in (self.exchange, self.memory):
            folder.mkdir(parents=True, exist_ok=True)
        prompt = site.directory / "prompt"
        prompt.write_text(job.prompt, encoding="utf-8")
        site.sandbox.furnish(site.cell())
        launch = self.adapter.launch()
        writable = (self.exchange, self.memory, self.counter.mailbox.calls, *launch.writable)
        readable = (self.counter.mailbox.path, *OURSELVES, *launch.readable)
        cell = site.cell(read_only=job.save_to is None, writable=writable, readable=readable)
        variables = {
            f"GIT_{side}_{field}": value
            for side in ("AUTHOR", "COMMITTER")
            for field, value in (("NAME", self.who.name), ("EMAIL", self.who.email))
        }
        variables["TOWPATH_TOOL"] = str(self.counter.command)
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

    def _work(self) -> str:
        """A commit of the workspace as it is now."""
        job = self.job
        if not job.save_to:
            return job.commit
        tree = self.mask.lift(self.site.workspace.snapshot())
        if tree == self.repo.tree_of(job.commit):
            return job.commit
        return self.repo.commit(tree, [job.commit], f"Work on {job.task or 'no task'}", self.who)

    def _save(self, ref: str) -> str:
        self.repo.set_ref(ref, commit := self._work())
        return commit
