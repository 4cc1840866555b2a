"""Which notices a run owes its owner: a pure function of its state and the clock."""

import math
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from towpath.engine.decisions import answer_command, reverse_command
from towpath.model import digest
from towpath.model.decisions import DEFAULT
from towpath.model.events import OVER, RunStopped
from towpath.model.host import host_needed
from towpath.model.state import Asked, State
from towpath.views import duration, one_line
from towpath.views.decisions import decision_data
from towpath.views.summary import headline

FIRST_REMINDER = 1800
"""Each later gap is twice the one before."""
MOST_RETRIES = 5

Kind = Literal["needed", "reminder", "answered", "settled", "budget", "halted", "ended"]


class Notice(Struct, frozen=True):
    key: str
    """The same whenever the same thing is due."""
    kind: Kind
    title: str
    """Our own words alone."""
    body: str
    command: str | None
    decision: dict[str, Any] | None = None


def due(state: State, now: float) -> Iterator[Notice]:
    """All that holds now, whether or not it has been sent."""
    for asked in state.decisions.values():
        yield _open(state, asked, now) if asked.is_open else _closed(state, asked)
    stop = state.stop
    if stop and stop.problem == host_needed(state.id):  # That is no news to the owner.
        return
    if stop and (stop.problem or stop.state in OVER):
        yield _halted(state, stop) if stop.state == "waiting" else _ended(state, stop)


def asking_key(asked: Asked) -> str:
    """How the key begins of each notice that asks it, until an answer to it is revoked."""
    return f"{asked.id}-open-{asked.revoked}-"


def _open(state: State, asked: Asked, now: float) -> Notice:
    """Only the latest reminder is due, however many were slept through."""
    decision, waited = asked.decision, max(0, now - asked.opened_at)
    reminders = int(math.log2(waited / FIRST_REMINDER + 1))
    lines = [_question(asked)]
    lines += [
        f"{asked.id}{letter}{' (recommended)' * (letter == decision.recommended)}: {one_line(text, 150)}"
        for letter, text in decision.options.items()
    ]
    lines += [f"Only you can answer this ({decision.reserved})."] * bool(decision.reserved)
    lines += [f"To read it all: towpath status {state.id}"] * bool(decision.document)
    waiting = f"has waited {duration(waited)} for" if reminders else "needs"
    return Notice(
        f"{asking_key(asked)}{reminders}",
        "reminder" if reminders else "needed",
        f"Run {state.id} {waiting} your decision {asked.id}",
        "\n".join(lines),
        answer_command(state.id, asked),
        decision_data(state.id, asked),
    )


def _closed(state: State, asked: Asked) -> Notice:
    answer, key = asked.answer, f"{asked.id}-closed-{asked.revoked}"
    outcome = (
        f"Answer by {answer.by}: {one_line(answer.words(asked.decision))}" if answer else "It has lapsed."
    )
    body, data = f"{_question(asked)}\n{outcome}", decision_data(state.id, asked)
    if answer and (answer.by == DEFAULT or answer.by.startswith("fact:")):
        reverse = None if asked.superseded or state.cancelled else reverse_command(state.id, asked)
        return Notice(key, "answered", f"Run {state.id} answered {asked.id} for you", body, reverse, data)
    go_on = _resume(state) if state.stop and state.stop.state in ("waiting", "interrupted") else None
    return Notice(key, "settled", f"Decision {asked.id} of run {state.id} is settled", body, go_on, data)


def _halted(state: State, stop: RunStopped) -> Notice:
    assert stop.problem
    code, fix = stop.problem.code, stop.problem.fix
    key = f"{code}-{digest(state.ceiling, len(state.accounts.ended))}"
    body, command = _account(state, stop), fix if code == "budget_reached" else _resume(state)
    if code in ("budget_reached", "token_ceiling"):
        return Notice(key, "budget", f"Run {state.id} has reached its budget", body, command)
    return Notice(key, "halted", f"Run {state.id} has halted", body, command)


def _ended(state: State, stop: RunStopped) -> Notice:
    blocked = [name for name, progress in state.tasks.items() if progress.status == "blocked"]
    retries = [f"towpath retry {name} --run {state.id}" for name in blocked[:MOST_RETRIES]]
    commands = {"done": f"towpath report {state.id}", "failed": " && ".join([*retries, _resume(state)])}
    if state.started.under_review:
        is_judged = stop.problem and stop.problem.code == "review_failed"
        commands["failed"] = commands["done"] if is_judged else _resume(state)
    key = f"{stop.state}-{digest(*(line.tip for line in state.lines), state.failures)}"
    title = f"Run {state.id} has ended: {stop.state}"
    return Notice(key, "ended", title, _account(state, stop), commands.get(stop.state))


def _account(state: State, stop: RunStopped) -> str:
    lines = [headline(state, stop.state), f"Goal: {one_line(state.started.goal, 200)}"]
    if problem := stop.problem:
        lines += [f"{problem.code}: {one_line(problem.message, 600)}", one_line(problem.fix)]
    return "\n".join(lines)


def _question(asked: Asked) -> str:
    """Whatever an agent wrote is on one line, after words of ours, so it cannot pass for a line of ours."""
    about = f" from {asked.decision.task}" if asked.decision.task else ""
    return f"Question{about}: {one_line(asked.decision.question, 600)}"


def _resume(state: State) -> str:
    return f"towpath resume {state.id}"
