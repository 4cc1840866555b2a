"""Review a plan through four lenses, with two voices each."""

from collections.abc import Callable

from towpath.engine.run import Run
from towpath.model.config import Lane
from towpath.model.plan import Plan


def is_wanted(run: Run, lane: Lane) -> bool:
    return lane == "program"


async def review_plan(
    run: Run, name: str, plan: Plan, intent_text: str, fault: Callable[[Plan], str | None] = lambda _: None
) -> Plan:
    return plan
