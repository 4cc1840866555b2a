"""From a goal to an approved plan, with as much thinking as its lane calls for."""

from towpath.engine.run import Run
from towpath.phases.audit import audit_docs
from towpath.phases.gates import side_by_side
from towpath.phases.think import pages
from towpath.phases.think.adoption import adopt_plan
from towpath.phases.think.choices import choose
from towpath.phases.think.inspection import inspect
from towpath.phases.think.intent import define, veto_faults
from towpath.phases.think.opening import choose_lane, quick
from towpath.phases.think.plan_gate import plan_fault
from towpath.phases.think.planning import plan, plan_again
from towpath.phases.think.research import research
from towpath.phases.think.scope import Prepared, Scope

__all__ = [
    "Prepared",
    "Scope",
    "adopt",
    "choose_lane",
    "inspect",
    "plan_again",
    "plan_fault",
    "prepare",
    "quick",
    "veto_faults",
]


async def prepare(run: Run, scope: Scope) -> Prepared:
    """Nothing is adopted yet, so one milestone can be prepared while another builds."""
    code_map, _ = await side_by_side(inspect(run, scope.commit, scope.name), audit_docs(run, scope.commit))
    known = pages.map_page(code_map) if code_map else ""
    intent = await define(run, scope, known)
    found = await research(run, scope, intent)
    choices = await choose(run, scope, intent, found)
    grounds = (known, pages.research_page(found) if found.studies else "", pages.choices_page(choices))
    return await plan(run, scope, intent, "\n".join(filter(None, grounds)), (found, choices))


def adopt(run: Run, prepared: Prepared) -> None:
    adopt_plan(run, prepared.key, prepared.plan)
