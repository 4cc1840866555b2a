"""From a goal to its delivery, with as much thinking as its size calls for."""

from towpath.engine.run import Run
from towpath.phases.build import build
from towpath.phases.outside import review
from towpath.phases.plan import plan
from towpath.phases.setup import set_up


async def deliver(run: Run) -> None:
    if asked := run.state.shipping.asked:
        from towpath.phases import ship, watch

        ship.foresee(run, asked.mode)
    await set_up(run)
    await plan(run)
    head = run.state.started.under_review
    await (review(run, head) if head else build(run))
    if asked:
        await (watch.watch(run, asked) if asked.watch else ship.ship(run, asked.mode))
