"""From a goal to its delivery, with as much thinking as its size calls for."""

from towpath.engine.run import Run
from towpath.model.config import Lane
from towpath.phases import think
from towpath.phases.audit import confirm_fixes
from towpath.phases.final_review import expect, finish
from towpath.phases.lessons import learning
from towpath.phases.outside import review
from towpath.phases.sending import foresee, send
from towpath.phases.setup import set_up


async def deliver(run: Run) -> None:
    foresee(run)
    await set_up(run)
    if head := run.state.started.under_review:
        await think.quick(run)
        await review(run, head)
        return
    with learning(run):
        await LANES[await _lane(run)](run)


async def _quick(run: Run) -> None:
    expect(run, await think.quick(run))
    await finish(run)
    await confirm_fixes(run)
    await send(run)


async def _standard(run: Run) -> None:
    from towpath.phases.archive import close_run

    prepared = await think.prepare(run, think.Scope("", run.state.started.goal, run.state.started.base))
    think.adopt(run, prepared)
    expect(run, prepared.plan, thorough=True)
    await finish(run)
    await confirm_fixes(run)
    close_run(run)
    await send(run)


async def _program(run: Run) -> None:
    from towpath.phases.program import carry_out

    await carry_out(run)


LANES = {"quick": _quick, "standard": _standard, "program": _program}


async def _lane(run: Run) -> Lane:
    lane = await think.choose_lane(run)
    if lane == "program" and run.state.sides:
        run.note("A project of several repositories has no milestones, so the goal is planned at once.")
        return "standard"
    return lane
