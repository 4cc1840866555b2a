"""Hold a run: play its phases, play them again when the owner steps in, and record how it stopped."""

import asyncio
import os
import signal
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from towpath.engine.budget import OutOfMoney
from towpath.engine.decisions import Waiting
from towpath.engine.invocations import attend
from towpath.engine.run import Halt, Run, abandon, together
from towpath.model.errors import Failed, Problem, TowpathError
from towpath.model.events import CancelRequested, Ending, RunStopped

Phases = Callable[[Run], Coroutine[Any, Any, None]]

INTERRUPTED = RunStopped("interrupted", exit_status=130)
CANCELLED = RunStopped("cancelled", exit_status=1)
WAITING = RunStopped("waiting", exit_status=4)


class Driver:
    def __init__(self, run: Run, phases: Phases, *, wait: bool) -> None:
        self.run, self.phases, self.wait = run, phases, wait
        self.interrupted = False

    async def drive(self) -> RunStopped:
        """The caller holds the run's lock."""
        run, loop = self.run, asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, self._interrupt)
        with run.ledger.wake_pipe() as pipe:
            loop.add_reader(pipe, self._wake, pipe)
            self._tick()
            try:
                return await self._until_stopped()
            finally:
                loop.remove_reader(pipe)

    async def _until_stopped(self) -> RunStopped:
        run, ledger, state = self.run, self.run.ledger, self.run.state
        recorded = state.accounts.ended.keys() | state.checks.keys()
        await run.runner.sweep(lambda key: key not in recorded)
        while True:
            ledger.refresh()
            commands = ledger.outside_events
            stop = await self._play()
            if stop == WAITING and self.wait:
                while not self.interrupted and ledger.outside_events == commands:
                    await run.changed()
                continue
            if stop is None:
                continue
            try:
                await self._wind_down()
                with ledger.exclusive():
                    if ledger.outside_events > commands and stop not in (INTERRUPTED, CANCELLED):
                        continue  # A command came too late for this playing to see it.
                    run.record(stop)
            except (TowpathError, OSError):
                run.require_room()
                raise
            return stop

    async def _play(self) -> RunStopped | None:
        """None if the owner took back something on which it rested."""
        run, state, epoch = self.run, self.run.state, self.run.state.epoch
        if not (self.interrupted or state.cancelled):
            playing = asyncio.ensure_future(self.phases(run))
            playing.add_done_callback(lambda _: run.nudge())
            await run.until(
                lambda: playing.done() or self.interrupted or state.cancelled or state.epoch > epoch
            )
            await abandon(playing)
            if not playing.cancelled() and not state.cancelled:
                return self._ending(playing.exception())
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

    async def _wind_down(self) -> None:
        """End what an earlier driver left running and no phase asked for, keeping its work."""
        run = self.run
        orphans = list(run.state.accounts.reserved)
        for key in orphans:
            run.runner.stop(key)
        await together(*(attend(run, key) for key in orphans))
        await run.runner.sweep(lambda _: False)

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
