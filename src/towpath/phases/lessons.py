"""Failures that came more than once, as a few lines for later planners. No model is asked."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from towpath.engine.run import Run
from towpath.guards.redaction import redact
from towpath.model.archive import Setback, SetbacksSeen
from towpath.model.errors import Failed
from towpath.model.events import AttemptEnded
from towpath.model.evidence import Fault
from towpath.views import one_line

MOST_LESSONS, LONGEST_LESSON = 8, 320
REMEMBERED = 200
"""Older setbacks are forgotten, so that a lesson fades once it is heeded."""

ADVICE = {
    "empty": "Plan no task whose work is there already.",
    "check": "Say in the brief what this check demands.",
    "proof": "Give each task a verify that fails without it.",
    "judge": "If a task must change these tests, list them in its files.",
    "review": "Spell out the edge cases there in the brief.",
    "conflict": "Give that file to one task, or order those that change it.",
    "head": "Name in the brief what else relies on the code.",
    "guard": "Say in the brief what the guards forbid.",
    "cut_off": "Make tasks smaller.",
}


def lessons(run: Run) -> list[str]:
    """The most frequent first. The list varies, so keep it out of a turn's key."""
    alike = defaultdict[tuple[str, str], list[Setback]](list)
    for setback in [each for setbacks in _by_run(run).values() for each in setbacks][-REMEMBERED:]:
        alike[setback.kind, setback.subject].append(setback)
    repeated = sorted((same for same in alike.values() if len(same) > 1), key=len, reverse=True)
    return [_lesson(same) for same in repeated[:MOST_LESSONS]]


@contextmanager
def learning(run: Run) -> Iterator[None]:
    """A run that fails has the most to teach."""
    try:
        yield
    except Failed:
        learn(run)
        raise
    learn(run)


def learn(run: Run) -> None:
    """Tell the project what went back in this run."""
    if not any(progress.failures for progress in run.state.tasks.values()):
        return
    ends = (event for event, _ in run.ledger.open_journal().unread() if isinstance(event, AttemptEnded))
    setbacks = tuple(_setback(run, end.faults[0]) for end in ends if end.faults)[-REMEMBERED:]
    if setbacks != _by_run(run).get(run.id):
        run.project.record(SetbacksSeen(run.id, setbacks))


def _by_run(run: Run) -> dict[str, tuple[Setback, ...]]:
    return {each.run: each.setbacks for each, _ in run.project.events if isinstance(each, SetbacksSeen)}


def _setback(run: Run, fault: Fault) -> Setback:
    """A check is known by its name, and anything else by its first file."""
    checks = (word for word in fault.summary.split() if word in run.state.commands or word == "verify")
    subject = next(checks if fault.kind == "check" else iter(fault.paths), "")
    return Setback(
        fault.kind, *(one_line(redact(s, run.config.guards), 160) for s in (subject, fault.summary))
    )


def _lesson(same: list[Setback]) -> str:
    last = same[-1]
    over = f" over {last.subject}" if last.subject else ""
    words = f"Work went back {len(same)} times{over}. {ADVICE.get(last.kind, '')} Last time: {last.summary}"
    return one_line(words, LONGEST_LESSON)
