"""Give each turn its seat and its tools, and answer its calls."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from msgspec import to_builtins
from msgspec.structs import replace

from towpath.engine.driver import internal_error
from towpath.engine.office import Office
from towpath.engine.run import Run, abandon
from towpath.model.errors import BadInput, Refused, TowpathError
from towpath.model.events import RunEvent
from towpath.model.jobs import ToolAnswer, ToolCall, TurnJob
from towpath.phases.team.seats import seated
from towpath.phases.tools import TOOLS, tools_for
from towpath.phases.tools.kit import Call, Caller
from towpath.project.files import convert
from towpath.runners import Desk


class RunOffice(Office):
    def __init__(self, run: Run) -> None:
        self.run = run

    def equip(self, job: TurnJob) -> tuple[TurnJob, list[RunEvent]]:
        run = self.run.line(job.repo)
        job, events = seated(run.state, job)
        caller = Caller(run, job)
        return replace(job, tools=tuple(tool.spec(caller) for tool in tools_for(caller))), events

    @asynccontextmanager
    async def desk(self, job: TurnJob) -> AsyncIterator[Desk]:
        caller = Caller(self.run.line(job.repo), job)
        try:
            yield partial(_answer, caller)
        finally:
            await abandon(*caller.errands.values())


async def _answer(caller: Caller, call: ToolCall) -> ToolAnswer:
    """Whatever goes wrong is the call's answer, and costs the turn nothing."""
    try:
        return await _carry_out(caller, call)
    except TowpathError as error:
        return {"error": to_builtins(error.problem)}
    except Exception as error:
        return {"error": to_builtins(internal_error(caller.run, error))}


async def _carry_out(caller: Caller, call: ToolCall) -> ToolAnswer:
    given = [spec.name for spec in caller.job.tools]
    tool = next((tool for tool in TOOLS if tool.name == call.tool and tool.name in given), None)
    if tool is None:
        message = f"This {caller.role} turn has no tool {call.tool!r:.80}."
        raise Refused("not_your_tool", message, fix=f"Its tools are: {', '.join(given) or 'none'}.")
    present = {name: value for name, value in call.arguments.items() if value is not None}
    try:
        arguments = convert(present, tool.arguments, tool.name)
    except BadInput as error:
        raise BadInput("bad_call", error.problem.message, fix=error.problem.fix) from None
    return await tool.handle(Call(caller, arguments, call.commit or caller.job.commit))
