"""The first turn. It picks the lane, and for the quick lane it is the plan too."""

from functools import partial

from msgspec import convert, structs

from towpath import prompts
from towpath.engine import documents
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model.config import Lane, Phase
from towpath.model.decisions import Condition, Decision
from towpath.model.plan import Plan
from towpath.model.thinking import Opening
from towpath.phases.gates import approved, consult, fingerprint, refusal
from towpath.phases.think.adoption import adopt_plan, briefed, plan_approval
from towpath.phases.think.pages import plan_page
from towpath.phases.think.plan_gate import repository_fault, soundness_faults
from towpath.phases.think.planning import background
from towpath.views import counted, one_line

OPENER = Role("planner", Opening)
SMALL = 2
"""The most tasks in the quick lane, and the most that need no approval."""
MOVED_UP = "lane"


async def choose_lane(run: Run) -> Lane:
    started = run.state.started
    if started.plan:
        return "quick"
    if started.lane and started.lane != "quick":
        return started.lane
    if MOVED_UP not in run.state.recorded:
        try:
            await quick_plan(run)
            return "quick"
        except Outgrown as outgrown:
            lane, why = outgrown.lane, outgrown.why
        run.note(f"This takes the {lane} lane. {one_line(why)}".strip())
    chosen = documents.once(run.ledger, MOVED_UP, str, lambda: lane)
    return "program" if chosen == "program" else "standard"


async def quick(run: Run) -> Plan:
    """A plan file is the owner's own word, and needs neither a turn nor an approval."""
    key, plan = _key(run), run.state.started.plan
    if plan is None:
        plan = await quick_plan(run)
        key = f"{key}/{fingerprint(plan)}"
    adopt_plan(run, key, plan)
    return plan


async def quick_plan(run: Run) -> Plan:
    started = run.state.started

    def prompt() -> str:
        return prompts.render("planner", goal=started.goal, may_move=not started.lane, **background(run))

    turn = Turn(_key(run), OPENER, prompt, run.state.tip, gate=partial(_fault, run))
    opening = await approved(run, "plan", "plan", turn, plan_page, partial(_approval, run), _within_bounds)
    plan = convert({f.encode_name: getattr(opening, f.name) for f in structs.fields(Plan)}, Plan)
    if _only_plans(run, opening):
        return plan
    # The briefs carry what it said of these, and no further turn is spent on them.
    tasks = tuple(structs.replace(task, covers=(), interfaces=()) for task in briefed(plan))
    return Plan(tasks, plan.goal, commands=plan.commands, health=plan.health)


class Outgrown(Exception):
    def __init__(self, lane: Lane, why: str) -> None:
        self.lane, self.why = lane, why


def _key(run: Run) -> str:
    return f"plan/{run.state.plans_undone}"


async def _within_bounds(run: Run, phase: Phase, turn: Turn[Opening]) -> Opening:
    opening = await consult(run, phase, turn)
    if outgrown := _outgrown(run, opening):
        raise outgrown
    return opening


def _outgrown(run: Run, opening: Opening) -> Outgrown | None:
    """`--lane quick` overrules the planner's pick, and not the bound."""
    if opening.lane and opening.lane != "quick" and not run.state.started.lane:
        return Outgrown(opening.lane, opening.why)
    if opening.questions:
        return Outgrown("standard", f"The quick plan left a question open: {opening.questions[0]}")
    if len(opening.tasks) > SMALL and not _only_plans(run, opening):
        return Outgrown("standard", f"The quick plan grew to {counted(len(opening.tasks), 'task')}.")
    return None


def _only_plans(run: Run, opening: Opening) -> bool:
    """An owner's own program that names no lane may know none of the other phases' roles."""
    return not opening.lane and run.config.agents[run.config.agent_for(OPENER.name)].kind == "command"


def _fault(run: Run, opening: Opening) -> str | None:
    if _outgrown(run, opening):
        return None
    return refusal(soundness_faults(opening)) or repository_fault(run, opening)


def _approval(run: Run, opening: Opening) -> Decision:
    tasks, unreviewed = len(opening.tasks), sum(task.review == "none" for task in opening.tasks)
    conditions = (
        Condition(f"at most {SMALL} tasks", str(tasks), tasks <= SMALL),
        Condition("no task without review", str(unreviewed), not unreviewed),
    )
    return structs.replace(plan_approval(run, opening), conditions=conditions)
