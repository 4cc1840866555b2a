"""A program: one milestone after another, each planned, built, reviewed, closed and handed over."""

import asyncio
from contextlib import suppress

from towpath.engine.decisions import Waiting
from towpath.engine.run import Run, abandon
from towpath.model.errors import TowpathError
from towpath.model.program import Charter, Stage
from towpath.phases import think
from towpath.phases.audit import confirm_fixes
from towpath.phases.final_review import expect, finish
from towpath.phases.program import closing, handover, planning
from towpath.phases.program.charter import charter_of
from towpath.phases.program.roadmap import slice_the_rest


async def carry_out(run: Run) -> None:
    """What has ended is never played again."""
    program, charter = run.state.program, await charter_of(run)
    while True:
        if program.ahead and program.ahead[0].abandoned_for is not None:
            await closing.give_up(run, charter, program.ahead[0])
        await slice_the_rest(run, charter)
        if not program.ahead:  # The owner may have added to it since its end, or asked to ship it.
            await finish(run)
            await handover.hand_over(run)
            return
        if not await _see_through(run, charter, program.ahead[0]) or not program.ahead:
            return


async def _see_through(run: Run, charter: Charter, stage: Stage) -> bool:
    """False if it is the last, and only its merge is still to come."""
    await handover.begin(run, stage)
    if stage.name not in run.state.archives:
        prepared = await planning.plan(run, charter, stage)
        think.adopt(run, prepared)
        expect(run, prepared.plan, stage.name, thorough=True)
        await _build_and_look_ahead(run, charter, prepared)
        await confirm_fixes(run)
        while not closing.close(run, charter, stage):
            await finish(run)
    await finish(run)
    if standing := await handover.hand_over(run):
        closing.end(run, stage, standing)
    return standing is not None


async def _build_and_look_ahead(run: Run, charter: Charter, prepared: think.Prepared) -> None:
    """Whatever stops the planning is met again at the boundary. A build that stops lets its turns end."""
    ahead = asyncio.ensure_future(planning.plan_ahead(run, charter, prepared))
    try:
        try:
            await finish(run)
        except (Waiting, TowpathError):
            await asyncio.wait([ahead])
            raise
        with suppress(Waiting, TowpathError):
            await ahead
    finally:
        await abandon(ahead)
