"""The runner that hands jobs to workers, and keeps on this machine those that belong here."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from msgspec.structs import replace

from towpath.model import digest
from towpath.model.config import Command
from towpath.model.errors import Refused, TowpathError
from towpath.model.jobs import CheckJob, CheckOutput, ToolAnswer, ToolCall, TurnJob, TurnOutput
from towpath.model.turns import Failure, Report, Usage
from towpath.runners import Desk, Runner, Watcher
from towpath.runners.temporal.fleet import Fleet
from towpath.runners.temporal.messages import Order, Outcome

MOST_LOSSES = 5
"""A check that takes down this many workers is not sent to another."""


@dataclass
class TemporalRunner:
    local: Runner
    fleet: Fleet
    repo: str | None
    blanks: Mapping[str | None, Order]
    """Each repository's order, with no job in it."""
    agent_of: Callable[[str], str]
    """The name of the agent that has a turn."""
    stays: Callable[[TurnJob | CheckJob], bool]
    halt: type[Refused]
    """What stops the whole run. No task is to blame for the server, the remote or a worker."""

    def __post_init__(self) -> None:
        self.server, config = self.fleet.link.server, self.blanks[self.repo].config
        workers = digest("temporal", self.server.address, self.server.queue, config.sandbox, config.workspace)
        self.environment = self.local.environment if "services" in config.commands else workers

    async def turn(self, job: TurnJob, watch: Watcher, desk: Desk) -> TurnOutput:
        if self.stays(job):
            return await self.local.turn(job, watch, desk)
        order, queue = replace(self.blanks[job.repo], turn=job), self.server.queue_for(self.agent_of(job.key))
        ended = await self._dispatch(order, queue, watch, desk)
        if not isinstance(ended, Outcome):
            report = Report(failure=Failure("stopped"), usage=ended)
            return TurnOutput(report, job.commit, 0, self.fleet.blobs.put(b""))
        assert ended.turn
        if job.save_to:
            self.fleet.ferries[job.repo].repo.set_ref(job.save_to, ended.turn.commit)
        return ended.turn

    async def check(self, job: CheckJob) -> CheckOutput:
        if self.stays(job):
            return await self.local.check(job)
        order, queue = replace(self.blanks[self.repo], check=job), self.server.queue_for(None)
        for losses in count(1):
            ended = await self._dispatch(order, queue, lambda *_: True, _no_desk)
            if isinstance(ended, Outcome):
                assert ended.check
                return ended.check
            if (is_stopped := self.fleet.stopping[job.key].is_set()) or losses == MOST_LOSSES:
                break
            self.fleet.forget(job.key)
        why = "was stopped" if is_stopped else f"was lost with its worker {MOST_LOSSES} times"
        return CheckOutput(130, 0, self.fleet.blobs.put(b""), incomplete=why)

    async def commands_of(self, commit: str) -> dict[str, Command]:
        return await self.local.commands_of(commit)

    def stop(self, key: str) -> None:
        self.local.stop(key)
        self.fleet.stopping[key].set()

    def forget(self, key: str) -> None:
        self.local.forget(key)
        self.fleet.forget(key)

    async def sweep(self, keep: Callable[[str], bool]) -> None:
        await self.local.sweep(keep)
        if await self.fleet.sweep(keep) and self.fleet.has_sent:
            self.fleet.has_sent = False
            for repo, ferry in self.fleet.ferries.items():
                with suppress(TowpathError):  # A ref too many harms nothing.
                    await asyncio.to_thread(ferry.clear, self.blanks[repo].base)

    async def _dispatch(self, order: Order, queue: str, watch: Watcher, desk: Desk) -> Outcome | Usage:
        try:
            return await self.fleet.dispatch(order, queue, watch, desk)
        except Refused as error:
            raise self.halt(error.problem.code, error.problem.message, fix=error.problem.fix) from error


async def _no_desk(call: ToolCall) -> ToolAnswer:
    raise AssertionError("A check has no tools.")
