"""A seat is a series of turns under one name. It holds no lane, and no process, between them."""

from msgspec.structs import replace

from towpath import prompts
from towpath.engine import mail
from towpath.model.events import RunEvent
from towpath.model.jobs import TurnJob
from towpath.model.state import State
from towpath.model.team import CODER, REVIEWER, TurnSeated

WOKEN = "seat/"
"""How the keys of the turns with no task begin."""


def seated(state: State, job: TurnJob) -> tuple[TurnJob, list[RunEvent]]:
    """A team's turn, with its seat and its messages. Any other stays as it is."""
    on_a_task = job.task in state.tasks and job.role in (CODER, REVIEWER)
    if state.started.kind != "team" or not (on_a_task or job.key.startswith(WOKEN)):
        return job, []
    team, events = state.team, list[RunEvent]()
    role = mail.builder_of(state, job.task) if job.task and job.role == CODER else job.role
    if not (seat := _free_seat(state, role, job.task)):
        events.append(opened := team.new_seat(role))
        seat = opened.seat
    messages = mail.due(state, job.key, role, job.task)
    events.append(TurnSeated(job.key, seat, job.task, tuple(message.key for message in messages)))
    attempt = state.tasks[job.task].attempt if job.task else team.awake[role]
    requests = [each for each in team.requests.values() if each.task == job.task and role == REVIEWER]
    words = prompts.render(
        "seat",
        job=job,
        seat=seat,
        own=role,
        roles=state.config.team.roles,
        held=attempt.start.base if attempt else job.commit,
        tip=state.tip,
        messages=messages,
        request=requests[-1] if requests else None,
    )
    return replace(job, seat=seat, prompt=f"{job.prompt}\n\n{words}"), events


def _free_seat(state: State, role: str, task: str | None) -> str | None:
    """The one that had this task, or else one that is not waiting to go on with another."""
    last = {name: state.team.seats[name].last for name in state.team.holders(role)}
    idle = {name: turn and turn.task for name, turn in last.items() if not _is_open(state, turn)}
    unfinished = {name for name, each in state.tasks.items() if each.status in ("pending", "running")}
    same = [name for name, had in idle.items() if had == task]
    free = [name for name, had in idle.items() if role == REVIEWER or had not in unfinished]
    return next(iter(same + free), None)


def _is_open(state: State, turn: TurnSeated | None) -> bool:
    return turn is not None and turn.turn in state.accounts.reserved
