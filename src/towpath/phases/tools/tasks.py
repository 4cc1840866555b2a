"""The run's task list is the team's tracker."""

from typing import Annotated

from msgspec import Meta, structs, to_builtins

from towpath.engine.mail import builder_of
from towpath.engine.steering import task_named
from towpath.model import Written
from towpath.model.errors import BadInput, Refused
from towpath.model.events import TaskAdded
from towpath.model.jobs import ToolAnswer
from towpath.model.plan import Plan, Task
from towpath.model.state import State
from towpath.model.team import CODER, TaskAssigned
from towpath.phases.tools.kit import Call
from towpath.project.plans import check_plan
from towpath.project.repositories import check_repositories


class Lookup(Written, frozen=True):
    id: Annotated[str | None, Meta(description="Give it for one task, with its brief.")] = None


class NewTask(Task, frozen=True):
    role: Annotated[str, Meta(description="The role that builds it.")] = CODER


def tracker(state: State) -> list[dict[str, str | None]]:
    return [
        {"id": name, "title": state.tasks[name].task.title, "state": status, "reason": reason}
        for name, (status, reason) in state.standings().items()
    ]


async def read_tasks(call: Call[Lookup]) -> ToolAnswer:
    state = call.by.run.state
    if not call.given.id:
        return {"tasks": tracker(state)}
    task = task_named(state, call.given.id).task
    return {"tasks": [to_builtins(task) | row for row in tracker(state) if row["id"] == task.id]}


async def add_task(call: Call[NewTask]) -> ToolAnswer:
    run, fields = call.by.run, structs.asdict(call.given)
    role, task = fields.pop("role"), Task(**fields)
    with run.ledger.exclusive() as state:
        known = state.tasks.get(task.id)
        if not (known and known.task == task and builder_of(state, task.id) == role):
            _check(state, task, role)
            run.record(TaskAssigned(task.id, call.by.seat, role), TaskAdded(task))
    return {"task": task.id}


def _check(state: State, task: Task, role: str) -> None:
    settings = state.config.team
    if role not in (builders := (CODER, *settings.roles)):
        raise BadInput("no_role", f"{role!r:.80} builds nothing.", fix=f"Choose from: {', '.join(builders)}.")
    if task.review == "none":
        raise Refused("review_required", "Only the owner can waive a review.", fix="Leave `review` out.")
    if task.id in state.team.builders:
        raise BadInput("bad_plan", f'There is another task "{task.id}".', fix="Choose a new id.")
    if len(state.team.builders) >= settings.tasks:
        fix = "Ask the owner to raise `tasks` under [team]."
        raise Refused("team_limit", f"The team has added its {settings.tasks} tasks.", fix=fix)
    check_plan(Plan((*(progress.task for progress in state.tasks.values()), task)))
    if state.sides:
        check_repositories([task], state.config.repositories)
