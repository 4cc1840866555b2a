"""Put a plan to the owner, and hand its tasks to the build."""

from collections.abc import Iterator

from msgspec.structs import replace

from towpath.engine.run import Run
from towpath.model.config import Command
from towpath.model.decisions import Decision
from towpath.model.events import PlanAdopted
from towpath.model.plan import Plan, Task
from towpath.phases.gates import approval
from towpath.phases.paid.pricing import dollars
from towpath.views import counted, indented


def plan_approval(run: Run, plan: Plan) -> Decision:
    question = f"Build this plan of {counted(len(plan.tasks), 'task')}?"
    decision = approval("plan", question, "The plan is valid, and nothing leaves the branch without you.")
    held = run.state.accounts.held
    quotes = (f"paid check {name}: up to {dollars(held[name])}" for name in run.config.paid if held.get(name))
    return replace(decision, document="\n".join([*_outline(plan), *quotes]))


def adopt_plan(run: Run, key: str, plan: Plan) -> None:
    if run.state.plan is None or run.state.plan.key != key:
        commands: dict[str, Command] = dict(plan.declared_commands)
        if commands and run.config.checks:
            run.note("The plan's commands are not used, as the project has checks of its own.")
            commands = {}
        earlier = run.state.plan.commands if run.state.plan else {}
        run.record(PlanAdopted(key, briefed(plan), commands or earlier, plan.health))
    if "test" not in run.state.commands:
        run.note("There is no test command, so only verify, the other checks and review judge a task.")


def briefed(plan: Plan) -> tuple[Task, ...]:
    """A coder and a reviewer see one brief, so each gains what the rest of the plan says of its task."""
    owed: dict[str, list[str]] = {task.id: [] for task in plan.tasks}
    for task in plan.tasks:
        for interface in task.interfaces:
            owed[interface.need].append(f"Task {task.id} relies on this from it: {interface.carries}")
    notes = {task.id: [*owed[task.id], *_duties(plan, task)] for task in plan.tasks}
    return tuple(
        replace(task, brief="\n- ".join((f"{task.brief.rstrip()}\n", *notes[task.id])))
        if notes[task.id]
        else task
        for task in plan.tasks
    )


def _duties(plan: Plan, task: Task) -> Iterator[str]:
    yield from (f"Task {each.need} has landed, and gives it: {each.carries}" for each in task.interfaces)
    owned = [criterion for criterion in plan.criteria if criterion.id in task.covers]
    yield from (f"It must make this true: {criterion.text}" for criterion in owned)
    for walk in plan.walkthroughs:
        if any(criterion.surface == walk.surface for criterion in owned):
            states = " ".join(f"{state.capitalize()}: {seen}" for state, seen in walk.states.items())
            yield f"At {walk.surface} a person will: {'; '.join(walk.steps)}. {states}"
    yield from (f"A risk to guard against: {risk.text}" for risk in plan.risks if task.id in risk.tasks)
    yield from (f"The owner's veto: {veto}" for veto in plan.vetoes)


def _outline(plan: Plan) -> Iterator[str]:
    yield from (f"{name}: {command}" for name, command in plan.declared_commands.items())
    yield from (f"after the merge: {command}" for command in plan.health)
    for task in plan.tasks:
        yield f"{task.id}: {task.title}"
        yield from indented(task.brief.strip())
        yield from (f"    {name}: {value}" for name, value in task.details.items())
