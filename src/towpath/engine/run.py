"""What the driver hands to every phase."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from towpath.engine.lanes import Lanes
from towpath.engine.ledger import Ledger
from towpath.engine.office import Office
from towpath.model.errors import Refused
from towpath.model.events import Noted, RunEvent, TurnEnded
from towpath.model.turns import Usage
from towpath.process import Process
from towpath.runners import Runner

T = TypeVar("T")

LEAST_FREE_BYTES = 16 << 20


class Halt(Refused):
    """A refusal that stops the whole run, wherever it is raised. The run can be resumed."""


class Run:
    def __init__(self, ledger: Ledger, runner: Runner) -> None:
        self.ledger, self.runner = ledger, runner
        self.id, self.state, self.project, self.repo = ledger.id, ledger.state, ledger.project, ledger.repo
        self.blobs, self.config = self.project.blobs, self.state.config
        overrides: dict[str, Any] = self.state.overrides
        self.limits = replace(self.config.limits, **overrides)
        self.lanes = Lanes(int(self.limits.parallel), self.nudge)
        self.slots = Lanes(self.limits.check_slots, self.nudge)
        self.priorities: dict[str | None, float] = defaultdict(float)
        """Of each task, for lanes and slots."""
        self.locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.turns: dict[str, asyncio.Task[TurnEnded]] = {}
        """Those that this driver follows, each until a phase has heard how it ended."""
        self.metered: dict[str, Usage] = {}
        """What each live turn has been seen to use."""
        self.activity: dict[str, tuple[str | None, str]] = {}
        """The task of each live job, and what the job is doing."""
        self.tick: Callable[[], None] | None = None
        """Called twice a second, for a display."""
        self.services: Process | None = None
        self.office = Office()
        """Gives each turn its tools, and in a team its seat."""
        self.whole = self
        self._sides: dict[str | None, Run] = {}
        self._changed = asyncio.Event()
        ledger.listeners.append(lambda *_: self.nudge())

    def add_line(self, ledger: Ledger, runner: Runner) -> None:
        self._sides[ledger.state.repo] = SideRun(self, ledger, runner)

    def line(self, repo: str | None) -> "Run":
        """The run as it looks from one of the project's repositories. Every phase works on any of them."""
        return self._sides.get(repo, self.whole)

    @property
    def lines(self) -> list["Run"]:
        return [self.line(line.repo) for line in self.state.lines]

    def record(self, *events: RunEvent) -> None:
        self.ledger.record(*events)

    def note(self, text: str, task: str | None = None) -> None:
        """Tell the owner, once."""
        if self.state.repo and not task:
            text = f"In {self.state.name}: {text}"
        if Noted(text, task) not in self.state.notes:
            self.record(Noted(text, task))

    def nudge(self) -> None:
        self.whole._changed.set()
        self.whole._changed = asyncio.Event()

    async def changed(self, within: float | None = None) -> None:
        """Wait for an event or a free lane."""
        with suppress(TimeoutError):
            async with asyncio.timeout(within):
                await self.whole._changed.wait()

    async def until(self, holds: Callable[[], object]) -> None:
        while not holds():
            await self.changed()

    async def see_through(self, key: str, job: Coroutine[Any, Any, T]) -> T:
        """Cancelling this stops the job, and waits until that is on the record."""
        working = asyncio.ensure_future(job)
        working.add_done_callback(lambda _: self.activity.pop(key, None))
        try:
            return await asyncio.shield(working)
        except asyncio.CancelledError:
            if not working.done():
                self.runner.stop(key)
            await settled(working)
            raise

    def require_room(self) -> None:
        """On a full disk any job may fail, through no fault of the work."""
        for place in (self.ledger.directory, self.repo.common_dir):
            if shutil.disk_usage(place).free < LEAST_FREE_BYTES:
                fix = f"Free some space (`towpath gc` may), then `towpath resume {self.id}`."
                raise Halt("disk_full", f"The disk that holds {place} is full.", fix=fix)


class SideRun(Run):
    """In another of the project's repositories. It shares the lanes, the slots and all that is in flight."""

    def __init__(self, whole: Run, ledger: Ledger, runner: Runner) -> None:
        self.whole, self.ledger, self.runner, self.state = whole, ledger, runner, ledger.state
        self.project, self.repo, self.config = ledger.project, ledger.repo, ledger.state.config
        self.services = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.whole, name)


async def settled(*tasks: asyncio.Future[Any]) -> None:
    """Wait for the end of these. If the waiter is cancelled meanwhile, that takes effect afterwards."""
    cancellation = None
    while not all(task.done() for task in tasks):
        try:
            await asyncio.wait(tasks)
        except asyncio.CancelledError as error:
            cancellation = error
    for task in tasks:
        if not task.cancelled():
            task.exception()
    if cancellation:
        raise cancellation


async def abandon(*tasks: asyncio.Future[Any]) -> None:
    for task in tasks:
        task.cancel()
    await settled(*tasks)


async def together(*steps: Coroutine[Any, Any, T]) -> list[T]:
    """Like `gather`, but nothing that was started outlives an error."""
    tasks = [asyncio.ensure_future(step) for step in steps]
    try:
        return await asyncio.gather(*tasks)
    finally:
        await abandon(*tasks)
