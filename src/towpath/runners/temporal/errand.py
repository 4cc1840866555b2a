"""One job on a worker. It outlives any activity that attends to it, and the worker's process too."""

import asyncio
import secrets
from contextlib import suppress

from msgspec.structs import replace

from towpath.guards.redaction import redact
from towpath.model import digest
from towpath.model.errors import TowpathError
from towpath.model.guards import GuardReceipt
from towpath.model.jobs import CheckJob, ToolAnswer, ToolCall, TurnJob
from towpath.model.repositories import Sibling
from towpath.model.turns import Failure, Usage
from towpath.runners.instructions import role_identity
from towpath.runners.local import job_directory
from towpath.runners.temporal.depot import Depot
from towpath.runners.temporal.messages import Note, Order, Outcome, Pulse
from towpath.wire.mailbox import refusal
from towpath.workspaces.disk import load, save

MOST_FINDINGS = 20
TOO_LATE = refusal("not_your_turn", "The turn is being stopped.", "Ask in the next one.")


class Errand:
    def __init__(self, order: Order, depot: Depot) -> None:
        self.order, self.depot, self.id = order, depot, order.job.key
        self.runner, self.ferry = depot.runner(order), depot.ferry(order, order.repo)
        self.folder = depot.folder(order)
        self.open, self.done = (
            self.folder / kind / f"{digest(self.id)}.json" for kind in ("orders", "outcomes")
        )
        self.pulse = Pulse()
        self._may_go_on = True
        self._answer: asyncio.Future[ToolAnswer] | None = None
        self._stopped = asyncio.Event()

    @property
    def has_begun(self) -> bool:
        return job_directory(self.folder, self.id).exists()

    def hear(self, note: Note) -> None:
        if note.kind == "out_of_money":
            self._may_go_on = False
        elif note.kind == "stop":
            self._stopped.set()
            self.runner.stop(self.id)
        if self._answer and not self._answer.done():
            if note.kind == "stop":
                self._answer.set_result(TOO_LATE)
            elif note.token == self.pulse.token:
                self._answer.set_result(note.answer)

    async def run(self, slots: asyncio.Semaphore) -> Outcome:
        """Its outcome is kept, so whoever asks again gets the same one."""
        for path in (self.open, self.done):
            path.parent.mkdir(parents=True, exist_ok=True)
        if not (outcome := load(self.done, Outcome)):
            save(self.open, self.order)
            for repo, commit in self.order.commits:
                await self.depot.ferry(self.order, repo).fetch(commit)
            outcome = await self._in_a_slot(slots)
            save(self.done, outcome := replace(outcome, unprotected=self.runner.sandbox.unprotected))
        self.runner.forget(self.id)
        self.open.unlink(missing_ok=True)
        return outcome

    async def _in_a_slot(self, slots: asyncio.Semaphore) -> Outcome:
        """One that is stopped needs none to end."""
        slot, stopped = asyncio.ensure_future(slots.acquire()), asyncio.ensure_future(self._stopped.wait())
        await asyncio.wait([slot, stopped], return_when=asyncio.FIRST_COMPLETED)
        stopped.cancel()
        has_slot = not slot.cancel()
        try:
            job = self.order.job
            return await (self._turn(job) if isinstance(job, TurnJob) else self._check(job))
        finally:
            if has_slot:
                slots.release()

    async def _turn(self, job: TurnJob) -> Outcome:
        repo, ref = self.ferry.repo, f"refs/towpath/unsent/{digest(self.id)}"
        held = self.folder / "held"
        is_here = (held / digest(job.thread, job.conversation)).exists()
        here = replace(
            job,
            siblings=self._siblings(),
            save_to=job.save_to and ref,
            conversation=job.conversation if is_here else None,
        )
        output = await self.runner.turn(here, self._watch, self._desk)
        if conversation := output.report.conversation:
            held.mkdir(exist_ok=True)
            (held / digest(job.thread, conversation)).touch()
        left = output.commit if output.commit != job.commit else None
        if left and not (receipt := await self.ferry.offer(left)).passed:
            report = replace(output.report, result=None, failure=Failure("guard", _findings(receipt)))
            return Outcome(turn=replace(output, report=report, commit=job.commit))
        if job.save_to:
            with suppress(TowpathError):
                await asyncio.to_thread(repo.delete_ref, ref)
        return Outcome(turn=output, left=left)

    async def _check(self, job: CheckJob) -> Outcome:
        output, repo = await self.runner.check(replace(job, siblings=self._siblings())), self.ferry.repo
        if output.tree in (None, repo.tree_of(job.commit)):
            return Outcome(check=output)
        assert output.tree
        left = repo.commit(output.tree, [job.commit], "What a generator left", role_identity("runner"))
        if not (receipt := await self.ferry.offer(left)).passed:
            why = f"wrote what the guards refuse: {_findings(receipt)}"
            return Outcome(check=replace(output, status=output.status or 1, tree=None, incomplete=why))
        return Outcome(check=output, left=left)

    def _siblings(self) -> tuple[Sibling, ...]:
        return tuple(
            replace(each, path=str(self.depot.repo(self.order.repo_named(each.name)).root))
            for each in self.order.job.siblings
        )

    def _watch(self, doing: str, used: Usage) -> bool:
        self.pulse = replace(self.pulse, doing=redact(doing, self.order.config.guards), used=used)
        return self._may_go_on

    async def _desk(self, call: ToolCall) -> ToolAnswer:
        """The call goes out with each heartbeat, until a note answers it."""
        if call.commit and call.commit != self.order.job.commit:
            try:
                receipt = await self.ferry.offer(call.commit)
            except TowpathError as error:
                return refusal("worker_failed", f"Your files could not be sent: {error}", "Call it again.")
            if not receipt.passed:
                return refusal("guard_failed", f"The guards found {_findings(receipt)}.", "Remove it.")
        if self._stopped.is_set():
            return TOO_LATE
        self._answer = asyncio.get_running_loop().create_future()
        self.pulse = replace(self.pulse, call=call, token=secrets.token_hex(8))
        try:
            return await self._answer
        finally:
            self.pulse = replace(self.pulse, call=None, token="")


def _findings(receipt: GuardReceipt) -> str:
    found = [
        line
        for result in receipt.results
        for line in (
            *(f"{result.name}: {replace(each, commit=None)}" for each in result.findings),
            *(f"{result.name}: {gap.cause}" for gap in result.gaps),
        )
    ]
    return "; ".join(found[:MOST_FINDINGS])
