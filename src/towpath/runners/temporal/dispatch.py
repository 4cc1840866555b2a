"""See one job through, from the run's side.

Its first activity waits in a queue that many workers share. If that one fails, the job may well be alive,
so the second goes to the very worker that took it. Only when that worker stays away is the job lost.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace
from temporalio.client import ActivityFailureError, ActivityHandle
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError, RPCStatusCode

from towpath.model import Record
from towpath.model.errors import Refused
from towpath.model.jobs import ToolAnswer
from towpath.runners import Desk, Watcher
from towpath.runners.temporal.link import Link
from towpath.runners.temporal.messages import REFUSAL, Note, Order, Outcome, Pulse
from towpath.runners.temporal.server import CALL
from towpath.workspaces.disk import save

GLANCE_SECONDS = 0.5
UNTAKEN_GLANCES = 6
"""After these, the owner hears if no worker is there."""


class Ticket(Record, frozen=True):
    """On disk from before a job is sent until it is forgotten."""

    key: str
    id: str
    worker: str | None = None


@dataclass
class Dispatch:
    link: Link
    ticket: Ticket
    path: Path
    order: Order
    queue: str
    grace_seconds: float
    watch: Watcher
    desk: Desk
    stopping: asyncio.Event
    pulse: Pulse = field(default_factory=Pulse)
    _answers: dict[str, asyncio.Future[ToolAnswer]] = field(default_factory=dict)
    _told: set[str] = field(default_factory=set)

    async def follow(self) -> Outcome | None:
        """None if it was lost with its worker, or stopped before any took it."""
        try:
            return await self.link.patiently(self._follow, self.stopping.is_set)
        finally:
            for answer in self._answers.values():
                answer.cancel()

    async def _follow(self) -> Outcome | None:
        server, id = self.link.server, self.ticket.id
        first: ActivityHandle[bytes] = server.client.get_activity_handle(id)
        if not self.ticket.worker:
            await server.start_job(id, self.queue, await server.pack(self.order), again=False)
        with suppress(ActivityFailureError), _unless_forgotten():
            return await self._attend(first)
        with _unless_forgotten():
            await self._glance(first)
        while worker := self.ticket.worker:
            order = await server.pack(self.order)
            second = await server.start_job(f"{id}/again", server.queue_of(worker), order, again=True)
            try:
                with _unless_forgotten():
                    if not (outcome := await self._attend(second, self.grace_seconds)):
                        await self._tell(Note(id, "stop"))
                        await second.cancel(rpc_timeout=CALL)
                    return outcome
            except ActivityFailureError as failure:
                if isinstance(cause := failure.cause, ApplicationError) and cause.type == REFUSAL:
                    message, fix = cause.details
                    raise Refused("worker_failed", f"On the worker {worker}: {message}", fix=fix) from None
            await asyncio.sleep(GLANCE_SECONDS)
        return None

    async def _attend(self, handle: ActivityHandle[bytes], grace: float | None = None) -> Outcome | None:
        """Time is counted in glances, so none passes while the server is away or this machine sleeps."""
        result, untaken = asyncio.ensure_future(handle.result()), 0
        try:
            while not (await asyncio.wait([result], timeout=GLANCE_SECONDS))[0]:
                if await self._glance(handle):
                    await self._serve()
                    continue
                untaken += 1
                if grace is not None:
                    self.watch(f"waiting for the worker {self.ticket.worker}", self.pulse.used)
                    if untaken * GLANCE_SECONDS >= grace:
                        return None
                elif self.stopping.is_set():
                    await handle.cancel(rpc_timeout=CALL)
                else:
                    self.watch("waiting for a worker", self.pulse.used)
                    if untaken == UNTAKEN_GLANCES and not await self.link.has_workers(self.queue):
                        self.link.note(f"No worker serves {self.queue} yet. Start one with `towpath worker`.")
        finally:
            result.cancel()
            result.add_done_callback(lambda done: done.cancelled() or done.exception())
        if result.cancelled():  # So the library reports a call that the server dropped.
            raise RPCError("the call was dropped", RPCStatusCode.UNAVAILABLE, b"")
        return await self.link.server.unpack(result.result(), Outcome)

    async def _glance(self, handle: ActivityHandle[bytes]) -> bool:
        """Whether a worker has taken it."""
        seen = await handle.describe(include_heartbeat_details=True, rpc_timeout=CALL)
        if (worker := seen.last_worker_identity) and not self.ticket.worker:
            self.ticket = replace(self.ticket, worker=worker)
            save(self.path, self.ticket)
        for details in await seen.heartbeat_details() or ():
            self.pulse = msgspec.msgpack.decode(details, type=Pulse)
        return bool(worker)

    async def _serve(self) -> None:
        pulse, id = self.pulse, self.ticket.id
        if self.stopping.is_set():
            await self._tell(Note(id, "stop"))
        if not self.watch(pulse.doing, pulse.used):
            await self._tell(Note(id, "out_of_money"))
        if pulse.call:
            if pulse.token not in self._answers:
                self._answers[pulse.token] = asyncio.ensure_future(self.desk(pulse.call))
            for answer in (await asyncio.wait([self._answers[pulse.token]], timeout=GLANCE_SECONDS))[0]:
                await self._tell(Note(id, "answer", pulse.token, answer.result()))

    async def _tell(self, note: Note) -> None:
        if self.ticket.worker and (name := note.token or note.kind) not in self._told:
            await self.link.server.tell(self.ticket.worker, note)
            self._told.add(name)


@contextmanager
def _unless_forgotten() -> Iterator[None]:
    """A server keeps what has ended only for a time, and one without a database loses all."""
    try:
        yield
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
