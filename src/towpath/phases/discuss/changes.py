"""A phase weighs each pending change against its work."""

from functools import partial
from typing import get_args

from towpath import prompts
from towpath.engine import documents
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model import digest
from towpath.model.config import Phase
from towpath.model.discussion import ChangeSettled, Request, Response
from towpath.model.events import TaskAdded
from towpath.model.plan import Task
from towpath.phases.discuss.transcript import publish, transcript
from towpath.views import one_line

WEIGHER = Role("reviser", Response)
ORDER = get_args(Phase)
REACHED = "discuss/gate/"


def reach(run: Run, gate: str) -> str:
    """Work towards this gate has begun, so those before it are past. Gives the plan that was being built."""
    return documents.once(run.ledger, REACHED + gate, str, partial(_plan_in_hand, run))


async def take_up(run: Run, phase: Phase, gate: str, work: str) -> Request | None:
    """The change for which the result named `gate` is to be made again, if there is one.

    A phase also hears the changes whose own phase is over, or was skipped.
    """
    discussion = run.state.discussion
    run.ledger.refresh()
    for settled in discussion.settled.values():
        if settled.gate == gate and settled.response.act:
            return discussion.exchanges[settled.id].change
    if _is_behind(run, gate):
        return None
    async with run.locks["discussion"]:
        while due := [each for each in discussion.pending.items() if _is_due(each[1], phase)]:
            name, change = due[0]
            response = await _weigh(run, phase, name, gate, work)
            _settle(run, ChangeSettled(name, phase, gate, response))
            if response.act:
                return change
    return None


async def as_tasks(run: Run, phase: Phase) -> bool:
    state, added = run.state, False
    async with run.locks["discussion"]:
        while pending := state.discussion.pending:
            name, change = next(iter(pending.items()))
            tasks = (f"{each.id} ({each.status}): {each.task.title}" for each in state.tasks.values())
            response = await _weigh(run, phase, name, state.tip, "\n".join(tasks))
            task = Task(f"{name}-{digest(change)[:4]}", one_line(change.title), change.brief)
            _settle(run, ChangeSettled(name, phase, state.tip, response), *[TaskAdded(task)] * response.act)
            added |= response.act
    return added


def _is_due(change: Request, phase: Phase) -> bool:
    return ORDER.index(change.phase) <= ORDER.index(phase)


def _is_behind(run: Run, gate: str) -> bool:
    """A replay passes old gates again, and what rests on them must not move."""
    plan_then = reach(run, gate)
    latest = next(key for key in reversed(run.state.recorded) if key.startswith(REACHED))
    return _plan_in_hand(run) != plan_then or latest != REACHED + gate


def _plan_in_hand(run: Run) -> str:
    return run.state.plan.key if run.state.plan else ""


async def _weigh(run: Run, phase: Phase, name: str, gate: str, work: str) -> Response:
    from towpath.phases.gates import consult  # The gates import this module.

    discussion, goal = run.state.discussion, run.state.started.goal
    exchange = transcript(discussion, [discussion.exchanges[name]])
    prompt = partial(prompts.render, "heed", goal=goal, phase=phase, work=work, exchange=exchange)
    turn = Turn(f"{phase}/{name}/{digest(gate)}", WEIGHER, prompt, run.state.tip, gate=_fault)
    return await consult(run, phase, turn)


def _fault(response: Response) -> str | None:
    return None if response.reason.strip() else "It gives no reason."


def _settle(run: Run, settled: ChangeSettled, *tasks: TaskAdded) -> None:
    with run.ledger.exclusive():
        run.record(settled, *tasks)
        publish(run.ledger)
    verb, reason = "takes up" if settled.response.act else "declines", settled.response.reason
    run.note(f"The {settled.phase} phase {verb} the change that {settled.id} called for: {reason}")
