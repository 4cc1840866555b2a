"""One paid invocation of an agent: take a lane, reserve money, run, and settle once."""

import time
from collections.abc import Callable

import msgspec

from towpath.engine import budget
from towpath.engine.run import Run
from towpath.model import encode
from towpath.model.events import TurnEnded, TurnStarted
from towpath.model.jobs import TurnJob
from towpath.model.turns import Usage

LONGEST_NAP = 30
"""A reset is a time of day, and the machine may sleep through part of the wait."""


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
    accounts, priority = run.state.accounts, run.priorities[task]
    if key in accounts.started:
        async with run.lanes.hold(priority, at_once=True):
            return await run.see_through(key, attend(run, key))
    while True:
        while nap := wait_for_any(run, agent):
            await run.changed(within=nap)
        async with run.lanes.hold(priority):
            free = next((name for name in stand_ins(run, agent) if not parked_for(run, name)), None)
            if free is None:
                continue
            usd = await budget.next_slice(run, role, free, task)
            run.require_room()
            job = run.blobs.put(encode(job_for(free, usd)))
            run.record(TurnStarted(key, role, free, usd, job, task, run.state.generation(task)))
            return await run.see_through(key, attend(run, key))


async def attend(run: Run, key: str) -> TurnEnded:
    """Follow an open turn to its end, whichever driver opened it."""
    started = run.state.accounts.started[key]
    job = msgspec.msgpack.decode(run.blobs.read(started.job), type=TurnJob)

    def watch(doing: str, used: Usage) -> bool:
        run.activity[key] = job.task, ": ".join(filter(None, (job.role, doing)))
        return budget.may_go_on(run, key, used)

    watch("", Usage())
    output = await run.runner.turn(job, watch)
    run.record(ended := TurnEnded(key, output.report, output.commit, output.seconds, output.transcript))
    run.runner.forget(key)
    return ended
