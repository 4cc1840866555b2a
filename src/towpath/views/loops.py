"""A loop's condition, and what a loop or a team has left unbuilt."""

from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins

from towpath.engine.deferrals import ratify_command, undeferred
from towpath.model import loops
from towpath.model.state import State
from towpath.views import counted, one_line


def deadline_of(state: State) -> float:
    assert state.started.until
    return state.loop.moved_to or state.started_at + state.started.until.seconds


def loop_data(state: State) -> dict[str, Any]:
    until, measured, unbuilt = state.started.until, state.loop.measured, undeferred(state)
    loop = until and {
        **to_builtins(until),
        "deadline": deadline_of(state),
        "rounds": len(state.loop.rounds),
        "met": bool(measured and measured.met),
        "why": measured and measured.summary,
    }
    return {
        "loop": loop,
        "unbuilt": [draft.path for draft in unbuilt],
        "deferred": [draft.path for draft in state.loop.drafts if draft not in unbuilt],
        "ratify": ratify_command(state) if unbuilt else None,
    }


def loop_lines(state: State) -> Iterator[str]:
    measured = state.loop.measured
    if until := state.started.until:
        yield f"Until: {one_line(str(until), 600)}"
        rounds = counted(len(state.loop.rounds), "round")
        yield f"  After {rounds}: {_standing(measured) if measured else 'not met, as far as is known.'}"
    yield from draft_lines(state)


def draft_lines(state: State) -> Iterator[str]:
    if unbuilt := undeferred(state):
        yield "UNBUILT WORK, drafted by this run:"
        yield from (f"  {one_line(draft.path)}" for draft in unbuilt)
        yield f"  Only you can defer it: {ratify_command(state)}"
    if deferred := [draft for draft in state.loop.drafts if draft not in unbuilt]:
        yield "Not built, and deferred by you:"
        yield from (f"  {one_line(draft.path)}" for draft in deferred)


def loop_words(event: loops.LoopEvent) -> str | None:
    match event:
        case loops.Measured():
            return f"The condition is {_standing(event)}"
        case loops.StopRuled() if event.verdict != "no_stop":
            return f"The stop is {'upheld' if event.verdict == 'blocker' else 'overruled'}: {event.reason}"
        case loops.RunHeld():
            paths = ", ".join(draft.path for draft in event.drafts)
            return f"Hold {event.number} of {loops.MOST_HOLDS} (see `towpath ratify`). Not built: {paths}"
        case loops.DeadlineMoved():
            return "The owner moved the deadline."
    return None


def _standing(measured: loops.Measured) -> str:
    return f"{'met' if measured.met else 'not met'}. {one_line(measured.summary, 600)}"
