"""Hold a run: play its phases, play them again when the owner steps in, and record how it stopped."""

import asyncio
import os
import signal
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from towpath.engine.budget import OutOfMoney
from towpath.engine.decisions import Waiting
from towpath.engine.idle import Lookout
from towpath.engine.invocations import attend, stop_turns
from towpath.engine.run import Halt, Run, abandon
from towpath.model.errors import Failed, Problem, TowpathError
from towpath.model.events import CancelRequested, Ending, RunStopped
from towpath.model.host import host_needed

Phases = Callable[[Run], Coroutine[Any, Any, None]]

INTERRUPTED = RunStopped("interrupted", exit_status=130)
CANCELLED = RunStopped("cancelled", exit_status=1)
WAITING = RunStopped("waiting", exit_status=4)


class Driver:
    def __init__(self, run: Run, phases: Phases, *, wait: bool) -> None:
        self.run, self.phases, self.wait = run, phases, wait
        self.interrupted = False
        self.lookout: Lookout | None = None

    async def drive(self) -> RunStopped:
        """The caller holds the run's lock."""
        run, loop = self.run, asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, self._interrupt)
        if not self.wait and any(agent.kind == "host" for agent in run.config.agents.values()):
            self.lookout = Lookout(run)
        with run.ledger.wake_pipe() as pipe:
            loop.add_reader(pipe, self._wake, pipe)
            self._tick()
            try:
                return await self._until_stopped()
            except (TowpathError, OSError):
                await stop_turns(run)
                run.require_room()
                raise
            finally:
                loop.remove_reader(pipe)

    async def _until_stopped(self) -> RunStopped:
        run, ledger = self.run, self.run.ledger
        await self._take_over()
        while True:
            ledger.refresh()
            commands = ledger.outside_events
            if (stop := await self._play()) is None:
                continue
            await self._wind_down(for_good=stop.state not in ("waiting", "interrupted"))
            if stop == WAITING and self.wait:
                while not self.interrupted and ledger.outside_events == commands:
                    await run.changed()
                continue
            with ledger.exclusive():
                is_stale = run.state.cancelled if stop == INTERRUPTED else ledger.outside_events > commands
                if stop == CANCELLED or not is_stale:  # A command may have come too late for this playing.
                    run.record(stop)
                    return stop

    async def _take_over(self) -> None:
        """The turns that an earlier driver left running are metered from now, whatever phase is playing."""
        run, state = self.run, self.run.state
        recorded = state.accounts.ended.keys() | state.checks.keys()
        await run.runner.sweep(lambda key: key not in recorded)
        for key in state.accounts.reserved:
            attend(run, key)

    async def _play(self) -> RunStopped | None:
        """None if the owner took back something on which it rested."""
        run, state, epoch = self.run, self.run.state, self.run.state.epoch
        if not (self.interrupted or state.cancelled):
            playing = asyncio.ensure_future(self.phases(run))
            idle = asyncio.ensure_future(self.lookout.until_idle() if self.lookout else asyncio.Future())
            ended = asyncio.ensure_future(asyncio.wait([playing, idle], return_when=asyncio.FIRST_COMPLETED))
            ended.add_done_callback(lambda _: run.nudge())
            await run.until(
                lambda: ended.done() or self.interrupted or state.cancelled or state.epoch > epoch
            )
            await abandon(playing, idle)
            if not playing.cancelled() and not state.cancelled:
                return self._ending(playing.exception())
            if not idle.cancelled() and not state.cancelled:
                return RunStopped("waiting", host_needed(run.id), 4)
        return CANCELLED if state.cancelled else INTERRUPTED if self.interrupted else None

    def _ending(self, error: BaseException | None) -> RunStopped:
        if error is None:
            return RunStopped("done")
        if isinstance(error, Waiting):
            return WAITING
        if not isinstance(error, Failed):
            try:
                self.run.require_room()
            except Halt as full:
                error = full
        if not isinstance(error, TowpathError):
            return RunStopped("failed", internal_error(self.run, error), 1)
        state: Ending = "waiting" if isinstance(error, OutOfMoney | Halt) else "failed"
        return RunStopped(state, error.problem, error.exit_status)

    async def _wind_down(self, *, for_good: bool) -> None:
        """End every job. Only a turn whose work could not be saved keeps its workspace."""
        run = self.run
        await stop_turns(run, for_good=for_good)
        run.ledger.refresh()  # It raises if the journal lost a write, and then nothing may be forgotten.
        await run.runner.sweep(lambda key: key in run.state.accounts.reserved)

    def _tick(self) -> None:
        if self.run.tick:
            self.run.tick()
            asyncio.get_running_loop().call_later(0.5, self._tick)

    def _interrupt(self) -> None:
        self.interrupted = True
        self.run.nudge()

    def _wake(self, pipe: int) -> None:
        with suppress(BlockingIOError):
            os.read(pipe, 4096)
        with suppress(TowpathError):  # The next step meets it too, and stops the run.
            self.run.ledger.refresh()


async def give_up(run: Run) -> None:
    """End the run for good, from inside a phase."""
    run.record(CancelRequested())
    await asyncio.Future()


def internal_error(run: Run, error: BaseException) -> Problem:
    """A fault of our own. Its traceback goes to a file, for a bug report."""
    import traceback

    where = run.blobs.path(run.blobs.put("".join(traceback.format_exception(error)).encode(errors="replace")))
    message = f"Towpath itself failed with {type(error).__name__}: {error}. The traceback is in {where}."
    return Problem("internal_error", message, f"towpath resume {run.id}")
