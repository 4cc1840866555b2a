"""From a goal to an approved plan. A plan file is the owner's own word, and needs neither step."""

from functools import partial

from msgspec.structs import asdict

from towpath import prompts
from towpath.engine.decisions import decide
from towpath.engine.driver import give_up
from towpath.engine.facts import settled_for
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn, take
from towpath.model import digest
from towpath.model.config import Command
from towpath.model.decisions import Condition, Decision
from towpath.model.errors import BadInput, Failed
from towpath.model.events import PlanAdopted
from towpath.model.plan import Plan
from towpath.project.plans import check_plan

PLANNER = Role("planner", Plan)
SMALL = 2
"""The most tasks that need no approval."""


async def plan(run: Run) -> None:
    notes: list[str] = []
    key, proposal = f"plan/{run.state.plans_undone}", run.state.started.plan
    while not run.state.started.plan:
        proposal = await _propose(run, key, proposal, notes)
        answer = decide(run.ledger, _approval(key, proposal))
        if answer.option == "a":
            break
        if not answer.note:
            await give_up(run)
        notes.append(answer.note)
        key = f"plan/{digest(key, answer.note)}"
    if proposal and (run.state.plan is None or run.state.plan.key != key):
        run.record(PlanAdopted(key, proposal.tasks, _commands_to_adopt(run, proposal), proposal.health))
    if "test" not in run.state.commands:
        run.note("There is no test command, so only verify, the other checks and review judge a task.")


def _commands_to_adopt(run: Run, proposal: Plan) -> dict[str, Command]:
    declared = _declared(proposal)
    if declared and run.config.checks:
        run.note("The plan's commands are not used, as the project has checks of its own.")
        return {}
    return declared


def _declared(proposal: Plan) -> dict[str, Command]:
    commands = asdict(proposal.commands) if proposal.commands else {}
    return {name: command for name, command in commands.items() if command}


async def _propose(run: Run, key: str, earlier: Plan | None, notes: list[str]) -> Plan:
    prompt = partial(
        prompts.render,
        "planner",
        goal=run.state.started.goal,
        commands=run.config.commands if run.config.checks else {},
        settled=settled_for(run.ledger),
        earlier=earlier and describe(earlier),
        notes=notes,
        landed=[entry.task for entry in run.state.entries if entry.task],
    )
    reply = await take(run, Turn(key, PLANNER, prompt, run.state.tip, gate=_fault))
    if reply.result is None or reply.failure:
        fix = (
            f"`towpath resume {run.id}` asks again; or write the plan yourself for `towpath run --plan FILE`."
        )
        raise Failed("no_plan", f"The planner gave no usable plan. {reply.failure}", fix=fix)
    return reply.result


def _fault(proposal: Plan) -> str | None:
    try:
        check_plan(proposal)
    except BadInput as error:
        return f"{error.problem.message} {error.problem.fix}"
    return None


def _approval(key: str, proposal: Plan) -> Decision:
    tasks, unreviewed = len(proposal.tasks), sum(task.review == "none" for task in proposal.tasks)
    return Decision(
        key=key,
        phase="plan",
        series="plan",
        question=f"Build this plan of {tasks} task{'s' * (tasks > 1)}?",
        options={"a": "Build it", "b": "No: with a note, plan again that way; without one, stop"},
        recommended="a",
        reason="The plan is valid, and nothing leaves the branch without you.",
        document=describe(proposal),
        conditions=(
            Condition(f"at most {SMALL} tasks", str(tasks), tasks <= SMALL),
            Condition("no task without review", str(unreviewed), not unreviewed),
        ),
        free_text="b",
    )


def describe(proposal: Plan) -> str:
    lines = [f"{name}: {command}" for name, command in _declared(proposal).items()]
    for task in proposal.tasks:
        details = {"needs": ", ".join(task.needs), "files": ", ".join(task.files), "verify": task.verify}
        lines += [f"{task.id}: {task.title}", *(f"    {line}" for line in task.brief.strip().splitlines())]
        lines += [f"    {name}: {value}" for name, value in details.items() if value]
        lines += [f"    review: {task.review}"] * (task.review != "full")
    return "\n".join(lines)
