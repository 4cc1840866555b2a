"""One invocation of an agent on this machine."""

import asyncio
import os
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from towpath.agents import Adapter, Invocation, adapter_for
from towpath.guards.redaction import redact_within, scrubbed
from towpath.journal import Blobs
from towpath.model.jobs import TurnJob, TurnOutput
from towpath.model.turns import Failure, Report, Usage
from towpath.process import Exit
from towpath.runners import Watcher
from towpath.runners.instructions import Mask, role_identity
from towpath.runners.site import Site

GLANCE_SECONDS = 0.5
LINGER_SECONDS = 3
"""How long a program may stay after its final event."""
LONGEST_LINE = 8 << 20
STDERR_TAIL = 2000


class Transcript:
    """The whole lines of a growing file, each once, in bounded memory."""

    def __init__(self, path: Path) -> None:
        self.path, self._offset, self._overlong = path, 0, False

    def lines(self, *, complete: bool = False) -> Iterator[bytes]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(self._offset)
            while line := file.readline(LONGEST_LINE):
                ends = line.endswith(b"\n") or (complete and len(line) < LONGEST_LINE)
                if not ends and len(line) < LONGEST_LINE:
                    return
                self._offset += len(line)
                if ends and not self._overlong:
                    yield line
                self._overlong = not ends


class LocalTurn:
    def __init__(self, job: TurnJob, site: Site, memory: Path, blobs: Blobs) -> None:
        self.job, self.site, self.blobs = job, site, blobs
        self.repo = site.workspace.repo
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
                mcp=site.config.mcp,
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

    async def run(self, watch: Watcher) -> TurnOutput:
        mask = Mask(self.repo, self.job.trusted, self.job.commit)
        if not self.process.started and not self.site.stopping:
            await self._start(mask.shown)
        ended = await self._follow(watch)
        commit = self.job.commit
        if not self.process.started:
            report = Report(failure=Failure("stopped"), usage=Usage(usd=0))
        else:
            report = self._report(ended)
            if self.job.save_to:
                commit = await asyncio.to_thread(self._save, mask, self.job.save_to)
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
        writable = (self.exchange, self.memory, *launch.writable)
        cell = site.cell(read_only=job.save_to is None, writable=writable, readable=launch.readable)
        who = role_identity(job.role)
        identity = {
            f"GIT_{side}_{field}": value
            for side in ("AUTHOR", "COMMITTER")
            for field, value in (("NAME", who.name), ("EMAIL", who.email))
        }
        site.start(self.process, launch.argv, cell, job.seconds, identity | launch.env, prompt)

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

    def _save(self, mask: Mask, ref: str) -> str:
        commit, tree = self.job.commit, mask.lift(self.site.workspace.snapshot())
        if tree != self.repo.tree_of(commit):
            commit = self.repo.commit(
                tree, [commit], f"Work on {self.job.task}", role_identity(self.job.role)
            )
        self.repo.set_ref(ref, commit)
        return commit
