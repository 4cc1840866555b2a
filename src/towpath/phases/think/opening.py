"""The first turn. It picks the lane, and for the quick lane it is the plan too."""

from functools import partial

from msgspec import convert, structs

from towpath import prompts
from towpath.engine import documents
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn, take
from towpath.model.config import Lane, Phase
from towpath.model.decisions import Condition, Decision
from towpath.model.errors import Failed
from towpath.model.plan import Plan
from towpath.model.thinking import Opening
from towpath.phases.gates import approved, fingerprint, refusal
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
    if started.lane:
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
    opening = await approved(run, "plan", "plan", turn, plan_page, _approval, _within_bounds)
    plan = convert({f.encode_name: getattr(opening, f.name) for f in structs.fields(Plan)}, Plan)
    if opening.lane is None:
        return plan
    # The briefs carry what it said of these, and no further turn is spent on them.
    tasks = tuple(structs.replace(task, covers=(), interfaces=()) for task in briefed(plan))
    return Plan(tasks, plan.goal, commands=plan.commands, health=plan.health)


class Outgrown(Exception):
    def __init__(self, lane: Lane, why: str) -> None:
        self.lane, self.why = lane, why


def _key(run: Run) -> str:
    return f"plan/{run.state.plans_undone}"


async def _within_bounds(run: Run, _: Phase, turn: Turn[Opening]) -> Opening:
    reply = await take(run, turn)
    if reply.result is None or reply.failure:
        fix = (
            f"`towpath resume {run.id}` asks again; or write the plan yourself for `towpath run --plan FILE`."
        )
        raise Failed("no_plan", f"The planner gave no usable plan. {reply.failure}", fix=fix)
    if not run.state.started.lane and (outgrown := _outgrown(reply.result)):
        raise outgrown
    return reply.result


def _outgrown(opening: Opening) -> Outgrown | None:
    """A bare plan, which names no lane, stays whatever its size."""
    if opening.lane and opening.lane != "quick":
        return Outgrown(opening.lane, opening.why)
    if opening.questions:
        return Outgrown("standard", f"The quick plan left a question open: {opening.questions[0]}")
    if opening.lane and len(opening.tasks) > SMALL:
        return Outgrown("standard", f"The quick plan grew to {counted(len(opening.tasks), 'task')}.")
    return None


def _fault(run: Run, opening: Opening) -> str | None:
    if not run.state.started.lane and _outgrown(opening):
        return None
    return refusal(soundness_faults(opening)) or repository_fault(run, opening)


def _approval(opening: Opening) -> Decision:
    tasks, unreviewed = len(opening.tasks), sum(task.review == "none" for task in opening.tasks)
    conditions = [
        Condition(f"at most {SMALL} tasks", str(tasks), tasks <= SMALL),
        Condition("no task without review", str(unreviewed), not unreviewed),
        *(Condition("no open question", one_line(question), False) for question in opening.questions),
    ]
    return structs.replace(plan_approval(opening), conditions=tuple(conditions))
