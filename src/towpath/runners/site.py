"""The place where one local job runs: a leased workspace inside the sandbox."""

import asyncio
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from towpath.model.config import Command, Config
from towpath.model.errors import Refused
from towpath.model.repositories import Sibling
from towpath.model.turns import Failure
from towpath.process import Exit, Process, Spec
from towpath.sandbox import Cell, Sandbox
from towpath.workspaces import Workspace
from towpath.workspaces.disk import remove
from towpath.workspaces.siblings import bound_to, lay_out, paths_of

FIRST_PORT, PORTS_A_SLOT, SLOTS = 20_000, 100, 120
WORKSPACE_DELETED = Failure("crash", "its workspace was deleted")
CLAIM = "claim"
STOPPED = Exit(status=130, seconds=0, ended="stopped")


def argv_of(command: Command) -> list[str]:
    return ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)


@dataclass
class Site:
    run: str
    directory: Path
    """The job's own records, which it cannot reach."""
    workspace: Workspace
    sandbox: Sandbox
    config: Config
    import_roots: Sequence[str]
    """What an editable install would otherwise import from the owner's checkout."""
    stopping: bool = False
    is_installed: bool = False
    siblings: Sequence[Sibling] = ()
    _running: list[Process] = field(default_factory=list)

    def process(self, name: str) -> Process:
        self._running.append(process := Process(self.directory / name))
        if self.stopping:
            process.stop()
        return process

    def stop(self) -> None:
        self.stopping = True
        for process in self._running:
            process.stop()

    @property
    def is_lost(self) -> bool:
        """The workspace was deleted after it was prepared, so what the job found or did there is void."""
        ours, its = self.directory / CLAIM, self.workspace.directory / CLAIM
        return ours.exists() and not (its.exists() and its.read_bytes() == bytes(self.directory))

    @contextmanager
    def excusing_loss(self) -> Iterator[None]:
        try:
            yield
        except (OSError, Refused):
            if not self.is_lost:
                raise

    def cell(
        self, *, read_only: bool = False, writable: Sequence[Path] = (), readable: Sequence[Path] = ()
    ) -> Cell:
        home, temp, caches = (self.workspace.directory / name for name in ("home", "tmp", "caches"))
        readable = (*readable, *paths_of(self.workspace, self.siblings))
        return Cell(self.workspace.path, read_only, home, temp, caches, tuple(writable), tuple(readable))

    async def prepare(self, commit: str, branch: str, install: Command | None, seconds: float) -> Exit | None:
        """Hold this commit and its dependencies. Gives the end of an install that failed."""
        (self.directory / CLAIM).unlink(missing_ok=True)
        for folder in (self.workspace.directory, self.directory):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / CLAIM).write_bytes(bytes(self.directory))
        if install and self.siblings:
            install = bound_to(install, self.siblings)
        installer = self.process("install")
        if installer.started:  # A driver died in the middle of it.
            installer.stop()
            await installer.wait()
            remove(installer.directory)
        if not await asyncio.to_thread(self._reset, commit, branch, install) or not install:
            self.is_installed = install is not None
            return None
        self.sandbox.furnish(self.cell())
        self.start(installer, argv_of(install), self.cell(), seconds)
        ended = await self.wait(installer)
        if ended.status or ended.ended != "exited":
            return ended
        await asyncio.to_thread(self.workspace.installed, install)
        self.is_installed = True
        return None

    def start(
        self,
        process: Process,
        argv: Sequence[str],
        cell: Cell,
        seconds: float,
        variables: Mapping[str, str] = {},
        prompt: Path | None = None,
        appended: Mapping[str, str] = {},
    ) -> None:
        if self.stopping:
            return
        env = self.sandbox.environment(cell, self.config.workspace.env)
        env |= self._variables(env) | dict(variables)
        for name, flags in appended.items():
            env[name] = f"{env.get(name, '')} {flags}".strip() if flags.startswith("-") else flags
        stdin = str(prompt) if prompt else None
        confined = self.sandbox.confine(argv, cell)
        process.start(Spec(confined, cell.workspace, env, stdin, seconds, merge_output=not prompt))

    async def wait(self, process: Process) -> Exit:
        process.directory.mkdir(parents=True, exist_ok=True)
        return await process.wait() if process.started or not self.stopping else STOPPED

    def _reset(self, commit: str, branch: str, install: Command | None) -> bool:
        lay_out(self.workspace, self.siblings)
        self.workspace.reset(commit, branch, self.config.workspace.copy or ())
        return install is not None and self.workspace.needs_install(install)

    def _variables(self, env: Mapping[str, str]) -> dict[str, str]:
        slot = self.workspace.number
        port = FIRST_PORT + slot % SLOTS * PORTS_A_SLOT
        variables = {
            "TOWPATH_RUN": self.run,
            "TOWPATH_SLOT": str(slot),
            "TOWPATH_PORT": str(port),
            "TOWPATH_PORTS": f"{port}-{port + PORTS_A_SLOT - 1}",
        }
        if self.is_installed:  # So that a bare `pytest` in a task's verify is the project's own.
            folders = (self.workspace.path / folder for folder in (".venv/bin", "node_modules/.bin"))
            variables["PATH"] = os.pathsep.join((*map(str, folders), env.get("PATH", os.defpath)))
        if self.import_roots:
            variables["PYTHONPATH"] = os.pathsep.join(str(self.workspace.path / r) for r in self.import_roots)
        return variables
