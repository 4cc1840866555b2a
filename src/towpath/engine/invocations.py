"""One paid invocation of an agent: take a lane, reserve money, run, and settle once.

An open one belongs to the run, not to the phase that awaits it: it goes on through a replay, and stops only
when its task is taken away or the driver stops.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec

from towpath.engine import budget
from towpath.engine.recovery import rest_after
from towpath.engine.run import Run, abandon, settled
from towpath.model import encode
from towpath.model.events import TurnEnded, TurnExtended, TurnStarted
from towpath.model.jobs import TurnJob
from towpath.model.state import State
from towpath.model.turns import Usage

LONGEST_NAP = 30
"""A reset is a time of day, and the machine may sleep through part of the wait."""
PAUSE_SHARE, LONGEST_PAUSE = 0.2, 2
"""After a turn no new task takes its lane for a moment, since its review or its dependants come first."""


def stand_ins(run: Run, agent: str) -> list[str]:
    """The agent, then its fallbacks."""
    chain = [agent]
    while (fallback := run.config.agents[chain[-1]].fallback) and fallback not in chain:
        chain.append(fallback)
    return chain


def parked_for(run: Run, agent: str) -> float:
    parked = run.state.parked.get(agent)
    return max(0, parked.until - time.time()) if parked else 0


def wait_for_any(run: Run, agent: str) -> float:
    """How long to wait before looking again whether it, or a fallback, can take a turn."""
    return min(LONGEST_NAP, *(parked_for(run, name) for name in stand_ins(run, agent)))


async def invoke(
    run: Run, key: str, role: str, task: str | None, agent: str, job_for: Callable[[str, float], TurnJob]
) -> TurnEnded:
    """`job_for` is given the agent that is free to take it, and its slice."""
    while key not in run.state.accounts.started:
        while nap := wait_for_any(run, agent):
            await run.changed(within=nap)
        async with run.lanes.hold(run.priorities[task]):
            free = next((name for name in stand_ins(run, agent) if not parked_for(run, name)), agent)
            usd = await budget.next_slice(run, role, free, task)
            if not parked_for(run, free):
                run.require_room()
                job, seating = run.whole.office.equip(job_for(free, usd))
                blob, generation = run.blobs.put(encode(job)), run.state.generation(task)
                run.record(TurnStarted(key, role, free, usd, blob, task, generation), *seating)
                attend(run, key)
                await asyncio.sleep(0)  # It takes this lane over.
    await asyncio.wait([attend(run, key)])
    return run.turns.pop(key).result()


def attend(run: Run, key: str) -> asyncio.Task[TurnEnded]:
    """Follow an open turn to its end, whichever driver opened it."""
    if key not in run.turns:
        run.turns[key] = asyncio.create_task(_follow(run, run.state.accounts.started[key]))
        run.turns[key].add_done_callback(lambda _: run.nudge())
    return run.turns[key]


async def stop_turns(run: Run, *, for_good: bool = False) -> None:
    """Their work is saved and their cost recorded. A host goes on with its turns while the run may resume."""
    accounts, left = run.state.accounts, []
    for key in accounts.reserved:
        agent = run.config.agents.get(accounts.started[key].agent)
        if for_good or not agent or agent.kind != "host":
            run.runner.stop(key)
            attend(run, key)
        elif key in run.turns:
            left.append(run.turns.pop(key))
    await abandon(*left)
    await settled(*run.turns.values())


async def _follow(run: Run, started: TurnStarted) -> TurnEnded:
    key, guard = started.key, asyncio.create_task(_stop_once_unwanted(run, started))
    try:
        async with run.lanes.hold(0, at_once=True):
            run.lanes.let_go(started.task)
            ended = await _collect(run, started)
            if started.task:
                run.lanes.keep(started.task, min(LONGEST_PAUSE, PAUSE_SHARE * ended.seconds))
            return ended
    except Exception:
        run.runner.stop(key)
        if key in run.state.accounts.reserved:
            with suppress(Exception):
                await _collect(run, started)
        if key in run.state.accounts.reserved:  # It stays open with its workspace, but frees its slice.
            run.record(TurnExtended(key, run.metered.get(key, Usage()).usd or 0))
        raise
    finally:
        guard.cancel()
        run.activity.pop(key, None)
        run.metered.pop(key, None)


async def _collect(run: Run, started: TurnStarted) -> TurnEnded:
    key, job = started.key, msgspec.msgpack.decode(run.blobs.read(started.job), type=TurnJob)

    def watch(doing: str, used: Usage) -> bool:
        run.activity[key] = job.task, ": ".join(filter(None, (job.role, doing)))
        return budget.may_go_on(run, key, used)

    watch("", run.metered.get(key, Usage()))
    async with run.whole.office.desk(job) as desk:
        output = await run.runner.turn(job, watch, desk)
    ended = TurnEnded(key, output.report, output.commit, output.seconds, output.transcript)
    run.record(ended, *rest_after(run.state, started.agent, output.report.failure))
    run.runner.forget(key)
    return ended


async def _stop_once_unwanted(run: Run, started: TurnStarted) -> None:
    await run.until(lambda: not is_wanted(run.state, started))
    run.runner.stop(started.key)


def is_wanted(state: State, turn: TurnStarted) -> bool:
    if turn.task is None:
        return True
    progress = state.tasks.get(turn.task)
    return progress is not None and progress.status != "skipped" and progress.generation == turn.generation
