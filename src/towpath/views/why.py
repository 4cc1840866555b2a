"""What holds a run or a task, and what would clear it."""

import time
from collections.abc import Iterator

from towpath.engine.decisions import answer_command
from towpath.model import Record
from towpath.model.state import Asked, State
from towpath.model.tasks import Progress
from towpath.views import clock
from towpath.views.summary import unlanded_work


class Hold(Record, frozen=True):
    cause: str
    fix: str | None = None
    detail: str = ""


def run_holds(state: State, run_state: str) -> Iterator[Hold]:
    if run_state == "cancelled":
        yield _cancelled(state)
        return
    if state.stop and (problem := state.stop.problem) and problem.code != "tasks_blocked":
        yield Hold(problem.message, problem.fix)
    for asked in state.open_decisions:
        yield _open(state, asked)
    for parked in (p for p in state.parked.values() if p.until > time.time() and run_state != "done"):
        fix = f"Wait, or give [agents.{parked.agent}] a `fallback` in towpath.toml and resume."
        yield Hold(f"The agent {parked.agent} rests until {clock(parked.until)}: {parked.why}", fix)
    for progress in (progress for progress in state.tasks.values() if progress.status == "blocked"):
        yield Hold(f"{progress.id} is blocked: {progress.reason}", _retry(state, progress))
    if run_state == "running":
        turns = (state.accounts.started[key] for key in state.accounts.reserved)
        yield from (Hold(f"The {turn.role} of {turn.task or 'the run'} is at work.") for turn in turns)
    elif run_state == "interrupted" or (run_state == "waiting" and not (state.stop and state.stop.problem)):
        yield Hold("No Towpath is driving it.", f"towpath resume {state.id}")


def task_holds(state: State, run_state: str, progress: Progress) -> Iterator[Hold]:
    status, reason = state.standings()[progress.id]
    unmet = [need for need in progress.task.needs if state.tasks[need].status != "landed"]
    if status == "landed":
        return
    if run_state == "cancelled":
        yield _cancelled(state)
    elif progress.status in ("blocked", "skipped"):
        yield Hold(f"It is {status}: {reason}", _retry(state, progress))
    elif unmet:
        yield from (
            Hold(f"It needs {need}, which has not landed.", f"towpath why {need} --run {state.id}")
            for need in unmet
        )
    elif progress.id in state.held:
        for asked in state.open_decisions:
            if asked.decision.task and progress.id in state.dependants([asked.decision.task]):
                yield _open(state, asked)
    elif run_state != "running":
        yield Hold(f"The run is {run_state}.", f"towpath why {state.id}")
    elif progress.attempt:
        yield Hold(f"Attempt {progress.attempts} is under way.", f"towpath log {state.id} --follow")
    else:
        yield Hold(
            "It waits for a lane, or for a task whose files overlap its own.", f"towpath why {state.id}"
        )
    yield from (Hold(f"Last sent back: {fault.summary}", detail=fault.detail) for fault in progress.faults)
    if (ref := unlanded_work(state, progress)) and progress.work:
        yield Hold("Its work is kept.", f"git diff {progress.work.base[:12]} {ref}")


def _open(state: State, asked: Asked) -> Hold:
    return Hold(f"Decision {asked.id} is open: {asked.decision.question}", answer_command(state.id, asked))


def _cancelled(state: State) -> Hold:
    return Hold("The run was cancelled.", f'towpath run "GOAL" --on {state.id}')


def _retry(state: State, progress: Progress) -> str:
    if state.started.under_review:
        return f"towpath report {state.id}"
    return f"towpath retry {progress.id} --run {state.id}"
