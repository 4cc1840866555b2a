"""Outside actions: agents ask, and we run them beside the phases, one at a time."""

import asyncio
from contextlib import suppress

from towpath.engine.decisions import Waiting
from towpath.engine.driver import Phases
from towpath.engine.run import Run, abandon
from towpath.model.actions import Errand
from towpath.phases.actions.errand import carry_out, is_settled


async def alongside(run: Run, phases: Phases) -> None:
    """What the owner has approved runs first, so that the phases hear of it. No run is done with one open."""
    await _settle(run)
    working = asyncio.ensure_future(phases(run))
    working.add_done_callback(lambda _: run.nudge())
    try:
        while not working.done():
            await run.until(lambda: working.done() or _due(run))
            await _settle(run)
    finally:
        await abandon(working)
    working.result()
    if not all(map(is_settled, run.state.errands.values())):
        raise Waiting


def _due(run: Run) -> list[Errand]:
    """Those that are not waiting for the owner."""
    asking = {asked.decision.key for asked in run.state.open_decisions}
    return [each for each in run.state.errands.values() if not is_settled(each) and each.key not in asking]


async def _settle(run: Run) -> None:
    while due := _due(run):
        with suppress(Waiting):
            await carry_out(run, due[0])
