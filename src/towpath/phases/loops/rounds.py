"""A goal loop: measure, add one round as a task, build it, and measure again."""

import asyncio
import time

from towpath.engine.deferrals import undeferred
from towpath.engine.invocations import LONGEST_NAP
from towpath.engine.run import Run, abandon
from towpath.model.errors import Failed
from towpath.model.events import TaskAdded, TaskSkipped
from towpath.model.loops import Measured, RoundBegun, Until
from towpath.phases.build import Blocked, build
from towpath.phases.final_review import finish
from towpath.phases.loops import condition, drafts, stopping
from towpath.phases.loops.briefs import last_words, next_round
from towpath.phases.sending import foresee, send
from towpath.phases.setup import set_up
from towpath.views.loops import deadline_of

MOST_IDLE = 3
"""Rounds in a row that bring no new tree."""
MOST_FRUITLESS = 8
"""Rounds in a row that come no nearer, whatever they land."""


async def loop(run: Run) -> None:
    until = run.state.started.until
    assert until
    foresee(run)
    with drafts.watching(run):
        await _until_the_deadline(run, until)
    await send(run)


async def _until_the_deadline(run: Run, until: Until) -> None:
    """A loop that has met its condition may be resumed, or shipped, at any time."""
    if (measured := run.state.loop.measured) and measured.met and not undeferred(run.state):
        return await _rounds(run, until)
    _seconds_left(run)
    working = asyncio.ensure_future(_rounds(run, until))
    try:
        while not working.done():
            await asyncio.wait([working], timeout=min(_seconds_left(run), LONGEST_NAP))
    finally:
        await abandon(working)
    return working.result()


async def _rounds(run: Run, until: Until) -> None:
    await set_up(run)
    while True:
        await _land(run)
        measured, hold = await _measure(run, until)
        if measured.met and not hold:
            await finish(run)
            if run.repo.tree_of(run.state.tip) == measured.tree:
                return
            continue
        overruled = await _hear_stop(run, hold.words if hold else f"{measured.summary}\n{measured.detail}")
        if not hold:
            _require_progress(run, measured)
        _seconds_left(run)
        task = next_round(run, until, measured, hold, overruled)
        run.record(RoundBegun(task.id, measured.tree, measured.mark, run.state.failures), TaskAdded(task))


async def _land(run: Run) -> None:
    """A round that does not land is set aside with its reason, and the next one hears why."""
    try:
        await build(run)
    except Blocked:
        blocked = (progress for progress in run.state.tasks.values() if progress.status == "blocked")
        run.record(*[TaskSkipped(progress.id, progress.reason or "it did not land") for progress in blocked])


async def _measure(run: Run, until: Until) -> tuple[Measured, drafts.Hold | None]:
    """No judge is paid for a claim that a command, or a draft, already refutes."""

    def recorded(measured: Measured) -> Measured:
        if measured != run.state.loop.measured:
            run.record(measured)
        return measured

    drafts.survey(run)
    measured, rounds = await condition.by_commands(run, until), len(run.state.loop.rounds)
    if not (measured.met and until.sentences):
        recorded(measured)
    if not measured.met:
        return measured, None
    hold = drafts.hold(run, f"loop/{rounds}/{measured.tree}")
    if not until.sentences:
        return measured, hold
    if hold or not rounds:
        return recorded(Measured(measured.tree, False, "nobody", "No judge has been asked yet.")), hold
    return recorded(await condition.by_judge(run, until)), None


async def _hear_stop(run: Run, work_left: str) -> str:
    """Why the last round's coder may not stop, if it proposed to."""
    rounds = _since_resumed(run)
    if not (rounds and (words := last_words(run.state, rounds[-1].id))):
        return ""
    ruling = await stopping.judge(run, f"loop/stop/{rounds[-1].id}", words, work_left, _seconds_left(run))
    if ruling.verdict == "blocker":
        fix = f"Clear the way, then `towpath resume {run.id}`."
        raise Failed("loop_blocked", f"The stop judge found a real blocker: {ruling.reason}", fix=fix)
    return ruling.reason if ruling.verdict == "excuse" else ""


def _require_progress(run: Run, now: Measured) -> None:
    """Going back to an earlier tree, or an earlier result, is no progress either."""
    rounds = _since_resumed(run)
    trees, marks = [*(each.tree for each in rounds), now.tree], [*(each.mark for each in rounds), now.mark]
    for seen, most, how in (
        (trees, MOST_IDLE, "landed nothing new"),
        (marks, MOST_FRUITLESS, "came no nearer"),
    ):
        if len(seen) > most and set(seen[-most:]) <= set(seen[:-most]):
            fix = f"See `towpath why {rounds[-1].id} --run {run.id}`. `towpath resume {run.id}` goes on."
            raise Failed("no_progress", f"The last {most} rounds {how}. {now.summary}", fix=fix)


def _since_resumed(run: Run) -> list[RoundBegun]:
    return [each for each in run.state.loop.rounds if each.generation == run.state.failures]


def _seconds_left(run: Run) -> float:
    """Ends the loop if there are none."""
    if (left := deadline_of(run.state) - time.time()) <= 0:
        message = "The loop's time ran out before its work was done."
        raise Failed("loop_deadline", message, fix=f"towpath resume {run.id} --for 1h")
    return left
