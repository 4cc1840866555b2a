"""Take jobs from Temporal until told to drain."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta

import temporalio.worker
from msgspec.structs import replace
from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError

from towpath.model import encode
from towpath.model.errors import TowpathError
from towpath.runners.temporal.depot import Depot
from towpath.runners.temporal.errand import Errand
from towpath.runners.temporal.messages import JOB, NOTE, REFUSAL, Note, Order, Outcome
from towpath.runners.temporal.server import Server
from towpath.workspaces.disk import load

GLANCE_SECONDS, BEAT_SECONDS = 0.1, 1
THROTTLE = timedelta(seconds=0.1)
"""By default the library holds a heartbeat back for most of the time that the server allows."""
UNBOUNDED = 10_000


class Worker:
    def __init__(
        self, server: Server, depot: Depot, slots: int, checks: int, say: Callable[[str], None]
    ) -> None:
        self.server, self.depot, self.slots, self.checks, self.say = server, depot, slots, checks, say
        self.ended = 0
        # A turn may wait for a check, so they never compete for a slot.
        self._turn_slots, self._check_slots = asyncio.Semaphore(slots), asyncio.Semaphore(checks)
        self._in_hand: dict[str, tuple[Errand, asyncio.Task[Outcome]]] = {}
        self._early: dict[str, list[Note]] = defaultdict(list)
        """Notes that came before their job."""

    async def serve(self, name: str, agents: Sequence[str], draining: asyncio.Event) -> None:
        self._adopt()
        queues = {self.server.queue_for(agent): self.slots for agent in agents}
        queues |= {self.server.queue_for(None): self.checks} if self.checks else {}
        shared = [self._poller(queue, most) for queue, most in queues.items()]
        own = self._poller(self.server.queue_of(name), UNBOUNDED)
        polling = [asyncio.create_task(poller.run()) for poller in (*shared, own)]
        told = asyncio.create_task(draining.wait())
        while not (await asyncio.wait([told, *polling], timeout=3600, return_when="FIRST_COMPLETED"))[0]:
            if not self._in_hand:
                self.depot.tidy()
        for poller in polling:
            if poller.done() and (error := poller.exception()):
                raise self.server.unusable(error.__cause__ or error)
        await asyncio.gather(*(poller.shutdown() for poller in shared))
        while self._in_hand:
            await asyncio.wait([task for _, task in self._in_hand.values()])
        await own.shutdown()

    @activity.defn(name=JOB)
    async def attend(self, packed: bytes) -> bytes:
        beating = asyncio.create_task(self._beat(errands := list[Errand]()))
        try:
            errand, working = self._take(await self.server.unpack(packed, Order))
            errands.append(errand)
            outcome = await self._until_done(errand, working)
            blobs = tuple(map(errand.runner.blobs.read, outcome.blob_names))
            return await self.server.pack(replace(outcome, blobs=blobs))
        except TowpathError as error:
            raise ApplicationError(f"{error}", f"{error}", error.problem.fix, type=REFUSAL) from None
        except RPCError:  # The run asks again.
            raise
        except Exception as error:
            fix = "Mend that on the worker (a full disk? a permission?), then `towpath resume`."
            raise ApplicationError(f"{error!r}", f"{error!r}", fix, type=REFUSAL) from None
        finally:
            beating.cancel()

    @activity.defn(name=NOTE)
    async def hear(self, packed: bytes) -> None:
        note = await self.server.unpack(packed, Note)
        if note.job in self._in_hand:
            self._in_hand[note.job][0].hear(note)
        elif note.kind == "stop":
            self._early[note.job].append(note)

    async def _until_done(self, errand: Errand, working: asyncio.Task[Outcome]) -> Outcome:
        """Only a request to cancel stops the job. It goes on where the server merely gave it up."""
        try:
            return await asyncio.shield(working)
        except asyncio.CancelledError:
            why = activity.cancellation_details()
            if not (why and why.cancel_requested):
                raise
        errand.hear(Note(errand.id, "stop"))
        return await asyncio.shield(working)

    async def _beat(self, errands: Sequence[Errand]) -> None:
        """At once when there is a call to answer."""
        last, token = 0.0, ""
        while True:
            pulse = errands[0].pulse if errands else None
            if time.monotonic() - last > BEAT_SECONDS or (pulse and pulse.token != token):
                activity.heartbeat(*([encode(pulse)] if pulse else []))
                last, token = time.monotonic(), pulse.token if pulse else ""
            await asyncio.sleep(GLANCE_SECONDS)

    def _take(self, order: Order) -> tuple[Errand, asyncio.Task[Outcome]]:
        if (id := order.job.key) not in self._in_hand:
            errand = Errand(order, self.depot)
            for note in self._early.pop(id, ()):
                errand.hear(note)
            working = asyncio.create_task(errand.run(self._turn_slots if order.turn else self._check_slots))
            working.add_done_callback(lambda _: self._put_down(id))
            self._in_hand[id] = errand, working
            self.say(f"took {id}")
        return self._in_hand[id]

    def _put_down(self, id: str) -> None:
        _, working = self._in_hand.pop(id)
        if not working.cancelled():
            self.ended += 1
            self.say(f"failed {id}: {error}" if (error := working.exception()) else f"ended {id}")

    def _adopt(self) -> None:
        """What an earlier process here had begun."""
        self.depot.tidy()
        for path in self.depot.directory.glob("runs/*/orders/*.json"):
            with suppress(TowpathError, ValueError):
                if (order := load(path, Order)) and Errand(order, self.depot).has_begun:
                    self._take(order)

    def _poller(self, queue: str, most: int) -> temporalio.worker.Worker:
        return temporalio.worker.Worker(
            self.server.client,
            task_queue=queue,
            activities=[self.attend, self.hear],
            max_concurrent_activities=most,
            max_concurrent_activity_task_polls=2,
            max_heartbeat_throttle_interval=THROTTLE,
            default_heartbeat_throttle_interval=THROTTLE,
            graceful_shutdown_timeout=timedelta(days=365),
        )
