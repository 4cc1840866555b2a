"""All that one run has out on workers."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace
from temporalio.service import RPCError

from towpath.journal import Blobs
from towpath.model import digest
from towpath.model.errors import TowpathError
from towpath.model.jobs import ToolAnswer, ToolCall
from towpath.model.turns import Usage
from towpath.runners import Desk, Watcher
from towpath.runners.temporal.dispatch import Dispatch, Ticket
from towpath.runners.temporal.ferry import Ferry
from towpath.runners.temporal.link import Link
from towpath.runners.temporal.messages import Note, Order, Outcome
from towpath.runners.temporal.server import CALL
from towpath.workspaces.disk import load, save


class Fleet:
    def __init__(
        self,
        link: Link,
        ferries: Mapping[str | None, Ferry],
        tickets: Path,
        blobs: Blobs,
        grace_seconds: float,
    ) -> None:
        self.link, self.ferries, self.tickets, self.blobs = link, ferries, tickets, blobs
        self.grace_seconds = grace_seconds
        self.stopping: dict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self.has_sent = False

    async def dispatch(self, order: Order, queue: str, watch: Watcher, desk: Desk) -> Outcome | Usage:
        """With no outcome, what it was last seen to have used."""
        key, ferry = order.job.key, self.ferries[order.repo]
        if not (ticket := _read(self._path(key))) and self.stopping[key].is_set():
            return Usage(usd=0)
        await self.link.open()
        self.has_sent = True
        if not ticket:
            for repo, each in self.ferries.items():
                await each.send(*(commit for name, commit in order.commits if name == repo))
            if self.stopping[key].is_set():
                return Usage(usd=0)
            # A turn is found again even without its ticket. A check that was cut short runs anew.
            suffix = digest(order.turn)[:8] if order.turn else secrets.token_hex(4)
            ticket = Ticket(key, f"{order.run}/{key}/{suffix}")
            self.tickets.mkdir(exist_ok=True)
            save(self._path(key), ticket)

        async def fetching(call: ToolCall) -> ToolAnswer:
            if call.commit and call.commit != order.job.commit:
                await ferry.fetch(call.commit)
            return await desk(call)

        named = replace(order, **{"turn" if order.turn else "check": replace(order.job, key=ticket.id)})
        path, stopping = self._path(key), self.stopping[key]
        dispatch = Dispatch(
            self.link, ticket, path, named, queue, self.grace_seconds, watch, fetching, stopping
        )
        if outcome := await dispatch.follow():
            await self._take_in(outcome, ferry)
            return outcome
        if not (worker := dispatch.ticket.worker):
            return Usage(usd=0)
        self.link.note(f"The worker {worker} was lost, and what it had in hand is done again.")
        return dispatch.pulse.used

    def forget(self, key: str) -> None:
        self.stopping.pop(key, None)
        self._path(key).unlink(missing_ok=True)

    async def sweep(self, keep: Callable[[str], bool]) -> bool:
        """Whether nothing is out any more."""
        tickets = list(filter(None, map(_read, self.tickets.glob("*.json"))))
        unwanted = [ticket for ticket in tickets if not keep(ticket.key)]
        for ticket in unwanted:
            with suppress(RPCError, TowpathError):  # At worst a check runs to its end.
                await self.link.open()
                if ticket.worker:
                    await self.link.server.tell(ticket.worker, Note(ticket.id, "stop"))
                await self.link.server.client.get_activity_handle(ticket.id).cancel(rpc_timeout=CALL)
            self.forget(ticket.key)
        return unwanted == tickets

    async def _take_in(self, outcome: Outcome, ferry: Ferry) -> None:
        if outcome.left:
            await ferry.fetch(outcome.left)
        for content in outcome.blobs:
            self.blobs.put(content)
        if outcome.unprotected:
            self.link.note(f"On a worker: {outcome.unprotected}")

    def _path(self, key: str) -> Path:
        return self.tickets / f"{digest(key)}.json"


def _read(path: Path) -> Ticket | None:
    try:
        return load(path, Ticket)
    except ValueError:  # A power cut can leave it empty.
        path.unlink()
        return None
