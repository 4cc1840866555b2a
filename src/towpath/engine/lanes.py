"""A bounded number of places, given out by priority."""

import asyncio
import heapq
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count


class Lanes:
    def __init__(self, size: int, freed: Callable[[], None]) -> None:
        self.size, self.held, self._freed = size, 0, freed
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []
        self._arrivals = count()
        self._kept: dict[str, asyncio.TimerHandle] = {}

    @property
    def free(self) -> int:
        return max(0, self.size - self.held)

    @property
    def spare(self) -> int:
        """Free, and not kept for a task that is between two turns."""
        return max(0, self.free - len(self._kept))

    def keep(self, task: str, seconds: float) -> None:
        self.let_go(task)
        self._kept[task] = asyncio.get_running_loop().call_later(seconds, self.let_go, task)

    def let_go(self, task: str | None) -> None:
        if task in self._kept:
            self._kept.pop(task).cancel()
            self._freed()

    @asynccontextmanager
    async def hold(self, priority: float, *, at_once: bool = False) -> AsyncIterator[None]:
        """`at_once` is for a job that is running already."""
        if self.free or at_once:
            self.held += 1
        else:
            given = asyncio.get_running_loop().create_future()
            heapq.heappush(self._waiting, (-priority, next(self._arrivals), given))
            try:
                await given
            except asyncio.CancelledError:
                if not given.cancelled():
                    self._release()
                raise
        try:
            yield
        finally:
            self._release()

    def _release(self) -> None:
        self.held -= 1
        while self.free and self._waiting:
            *_, given = heapq.heappop(self._waiting)
            if not given.cancelled():
                self.held += 1
                given.set_result(None)
        self._freed()
