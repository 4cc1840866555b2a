"""Messages wait for a role. One is consumed when a turn that was given it ends with a result."""

from towpath.model.state import State
from towpath.model.team import BUILT_IN, CODER, REVIEWER, MessageSent


def roles_of(state: State) -> tuple[str, ...]:
    return (*BUILT_IN, *state.config.team.roles) if state.started.kind == "team" else ()


def builder_of(state: State, task: str) -> str:
    return state.team.builders.get(task, CODER)


def question_of(turn: str) -> str:
    """What all the tries at one turn have in common."""
    return turn.rpartition("#")[0]


def waiting(state: State) -> list[MessageSent]:
    handed, ended = state.team.handed, state.accounts.ended
    return [
        message
        for key, message in state.team.messages.items()
        if key not in handed or (handed[key] in ended and ended[handed[key]].report.failure)
    ]


def unclaimed(state: State) -> list[MessageSent]:
    """Those that are not kept for a turn on a task that is under way."""
    messages = waiting(state)
    standings = state.standings() if any(message.task for message in messages) else {}
    under_way = {
        task for task, (status, _) in standings.items() if status in ("pending", "running", "waiting")
    }
    return [
        message
        for message in messages
        if not (message.task in under_way and message.to in (REVIEWER, builder_of(state, message.task or "")))
    ]


def due(state: State, turn: str, role: str, task: str | None) -> list[MessageSent]:
    """For a turn that is starting. A second try is given again whatever the first was."""
    fitting = [each for each in waiting(state) if each.task in (None, task)] if task else unclaimed(state)
    keys = {each.key for each in fitting if each.to == role}
    keys |= {key for key, holder in state.team.handed.items() if question_of(holder) == question_of(turn)}
    return [message for key, message in state.team.messages.items() if key in keys]


def has_news(state: State, task: str) -> bool:
    """Whether somebody wrote about the task to its builder, after its last turn began."""
    role, team = builder_of(state, task), state.team
    return any((m.task, m.to) == (task, role) and m.key not in team.handed for m in team.messages.values())
