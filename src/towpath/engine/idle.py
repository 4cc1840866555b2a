"""Tell when a run can do no more without its host, so that the driver may leave.

To leave too early loses nothing: the host has a turn to answer, and the next driver replays the rest.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from towpath.engine.run import Run
from towpath.model.host import WITH_THE_HOST

P = ParamSpec("P")
T = TypeVar("T")

GLANCE_SECONDS, QUIET_GLANCES = 0.02, 6


class Threads(ThreadPoolExecutor):
    """Knows whether any of its work is unfinished."""

    def __init__(self) -> None:
        super().__init__()
        self.busy: set[object] = set()

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        self.busy.add(future := super().submit(fn, *args, **kwargs))
        future.add_done_callback(self.busy.discard)
        return future


class Lookout:
    """Make it before any work goes to a thread."""

    def __init__(self, run: Run) -> None:
        self.run, self.threads = run, Threads()
        asyncio.get_running_loop().set_default_executor(self.threads)

    async def until_idle(self) -> None:
        quiet = 0
        while quiet < QUIET_GLANCES:
            await asyncio.sleep(GLANCE_SECONDS)
            doing = [activity for _, activity in self.run.activity.values()]
            is_idle = doing and all(each.endswith(WITH_THE_HOST) for each in doing) and not self.threads.busy
            quiet = quiet + 1 if is_idle else 0
