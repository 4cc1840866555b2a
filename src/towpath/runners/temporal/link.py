"""A run's connection to the server, which outlasts the server's absence."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.service import RetryConfig, RPCError, RPCStatusCode

from towpath.runners.temporal.server import CALL, Server

T = TypeVar("T")

LONGEST_OUTAGE, IN_A_HURRY, PAUSE = 600, 3, 0.5
LASTING = (
    RPCStatusCode.INVALID_ARGUMENT,
    RPCStatusCode.NOT_FOUND,
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.UNAUTHENTICATED,
    RPCStatusCode.UNIMPLEMENTED,
)
"""What waiting does not mend."""


class Link:
    def __init__(self, server: Server, note: Callable[[str], None]) -> None:
        self.server, self.note = server, note
        self._opening = asyncio.Lock()
        self._is_open = False

    async def open(self) -> None:
        """A server that is not there at the start is a mistake, and no outage."""
        async with self._opening:
            if not self._is_open:
                await self.server.connect(retry_config=RetryConfig(max_retries=1))  # We do our own.
                try:
                    await self.has_workers(self.server.queue_for(None))
                except RPCError as error:
                    raise self.server.unusable(error) from None
                self._is_open = True

    async def has_workers(self, queue: str) -> bool:
        """Whether any has asked it for a job in the last few minutes."""
        request = DescribeTaskQueueRequest(
            namespace=self.server.namespace,
            task_queue=TaskQueue(name=queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
        )
        service = self.server.client.workflow_service
        return bool((await service.describe_task_queue(request, timeout=CALL)).pollers)

    async def patiently(self, call: Callable[[], Awaitable[T]], is_hurried: Callable[[], bool]) -> T:
        since = None
        while True:
            began = time.monotonic()
            try:
                return await call()
            except RPCError as error:
                now = time.monotonic()
                since = now if since is None or now - began > 2 * CALL.total_seconds() else since
                if error.status in LASTING or now - since > (IN_A_HURRY if is_hurried() else LONGEST_OUTAGE):
                    raise self.server.unusable(error) from None
                self.note(f"Temporal at {self.server.address} did not answer. Jobs go on, and the run waits.")
                await asyncio.sleep(PAUSE)
