"""What a run offers its turns. Tools and seats are made of phases, so the engine knows only this much."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from towpath.model.events import RunEvent
from towpath.model.jobs import ToolAnswer, ToolCall, TurnJob
from towpath.runners import Desk


class Office:
    """This one offers nothing."""

    def equip(self, job: TurnJob) -> tuple[TurnJob, list[RunEvent]]:
        """The job as it is to start, and what to record together with its start."""
        return job, []

    @asynccontextmanager
    async def desk(self, job: TurnJob) -> AsyncIterator[Desk]:
        """Answers that job's calls, and no other's."""

        async def refuse(call: ToolCall) -> ToolAnswer:
            return {"error": {"code": "not_your_tool", "message": "This turn has no tools.", "fix": "Go on."}}

        yield refuse
