"""Review a plan through four lenses, with two voices each."""

from collections.abc import Callable

from towpath.engine.run import Run
from towpath.model.config import Lane
from towpath.model.plan import Plan


def is_wanted(run: Run, lane: Lane) -> bool:
    """A review that has begun is seen through, whatever the config says since."""
    return lane in run.config.plan_review.lanes or bool(run.state.reviews)


async def review_plan(
    run: Run, name: str, plan: Plan, intent_text: str, fault: Callable[[Plan], str | None] = lambda _: None
) -> Plan:
    """The plan as revised, with its obligations. A drafted revision must pass `fault` too."""
    from towpath.phases.plan_review.course import review_in_lane

    return await review_in_lane(run, name, plan, intent_text, fault)
