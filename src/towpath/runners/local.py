"""Run jobs on this machine, as detached processes that outlive the driver."""

import asyncio
import os
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from towpath.git import Repository
from towpath.journal import Blobs
from towpath.model import digest
from towpath.model.config import Command, Config
from towpath.model.errors import Refused
from towpath.model.jobs import CheckJob, CheckOutput, TurnJob, TurnOutput
from towpath.model.paid import PAID
from towpath.model.repositories import Sibling
from towpath.process import Process
from towpath.project.detect import detect_commands
from towpath.project.editable import editable_paths
from towpath.runners import Desk, Watcher
from towpath.runners.check import run_check
from towpath.runners.site import Site
from towpath.runners.turn import LocalTurn
from towpath.sandbox import Sandbox
from towpath.workspaces import Pool
from towpath.workspaces.disk import remove
from towpath.workspaces.pool import Kind


def job_directory(run_directory: Path, key: str) -> Path:
    return run_directory / "jobs" / digest(key)


class LocalRunner:
    def __init__(self, directory: Path, config: Config, sandbox: Sandbox, pool: Pool, blobs: Blobs) -> None:
        self.directory, self.run = directory, directory.name
        self.config, self.sandbox, self.pool, self.blobs = config, sandbox, pool, blobs
        self._import_roots = editable_paths(pool.repo.root, config.commands, os.environ)
        self._sites: dict[str, Site] = {}
        self._stopping: set[str] = set()
        self.environment = digest(
            platform.system(),
            platform.machine(),
            sandbox.name,
            config.sandbox.writable,
            [os.environ.get(name) for name in ("PATH", *config.workspace.env)],
            list(_copies(pool.repo, config)),
        )

    async def turn(self, job: TurnJob, watch: Watcher, desk: Desk) -> TurnOutput:
        memory = self.directory / "conversations" / digest(job.thread)
        with self._site("check" if job.role == PAID else "agent", job.key, job.siblings) as site:
            return await LocalTurn(job, site, memory, self.blobs).run(watch, desk)

    async def check(self, job: CheckJob) -> CheckOutput:
        for _ in range(3):
            with self._site("check", job.key, job.siblings) as site, site.excusing_loss():
                output = await run_check(job, site, self.blobs)
                if not site.is_lost:
                    return output
            self.forget(job.key)
            if site.stopping:
                self.stop(job.key)
        message = f"Something keeps deleting {self.pool.directory} while a check runs there."
        raise Refused("workspace_failed", message, fix="Stop that, or set TOWPATH_HOME to another folder.")

    async def commands_of(self, commit: str) -> dict[str, Command]:
        key = f"commands/{commit}"
        with self._site("check", key) as site:
            await site.prepare(commit, "check", None, 0)
            commands = detect_commands(site.workspace.path)
        self.forget(key)
        return commands

    def stop(self, key: str) -> None:
        self._stopping.add(key)
        if key in self._sites:
            self._sites[key].stop()

    def forget(self, key: str) -> None:
        self._stopping.discard(key)
        if (directory := job_directory(self.directory, key)).exists():
            # In one step, so that a crash leaves no half of a job to be taken for a whole one.
            remove(trash := self.directory / "trash")
            remove(directory.rename(trash))
        self.pool.release(f"{self.run}/{key}")

    async def sweep(self, keep: Callable[[str], bool]) -> None:
        holders = (holder.partition("/") for holder in self.pool.holders())
        keys = [key for run, _, key in holders if run == self.run and not keep(key)]
        processes = [Process(path) for key in keys for path in job_directory(self.directory, key).glob("*/")]
        alive = [process for process in processes if process.alive]
        for process in alive:
            process.stop()
        await asyncio.gather(*(process.wait() for process in alive))
        for key in keys:
            self.forget(key)

    @contextmanager
    def _site(self, kind: Kind, key: str, siblings: Sequence[Sibling] = ()) -> Iterator[Site]:
        workspace = self.pool.lease(kind, f"{self.run}/{key}")
        directory = job_directory(self.directory, key)
        stopping = key in self._stopping
        self._sites[key] = Site(
            self.run, directory, workspace, self.sandbox, self.config, self._import_roots, stopping
        )
        self._sites[key].siblings = siblings
        try:
            yield self._sites[key]
        finally:
            del self._sites[key]


def _copies(repo: Repository, config: Config) -> Iterator[tuple[str, int, int]]:
    for entry in config.workspace.copy or ():
        for path in sorted(repo.root.glob(entry)):
            yield str(path), path.lstat().st_size, path.lstat().st_mtime_ns
