"""What `run --dry-run` prints. A figure that history does not give is left out, never guessed."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from towpath.cli.output import show
from towpath.engine.project import Project
from towpath.phases.launch import Request
from towpath.phases.rehearsal import Rehearsal, rehearse
from towpath.upkeep.history import Rate
from towpath.views import columns, counted, duration, one_line


def show_forecast(project: Project, request: Request) -> None:
    rehearsal = rehearse(project, request)
    show(lambda: _data(rehearsal), lambda: _lines(rehearsal))


def _effort(rehearsal: Rehearsal) -> float:
    return sum(progress.task.estimate for progress in rehearsal.state.tasks.values())


def _span(rehearsal: Rehearsal) -> float:
    return max((slot.end for slot in rehearsal.schedule), default=0)


def _figure(rate: Rate, effort: float) -> dict[str, float] | None:
    if not rate.samples or not effort:
        return None
    amounts = zip(("expected", "low", "high"), (rate.mean, *rate.extremes), strict=True)
    return {name: round(amount * effort, 6) for name, amount in amounts} | {"samples": len(rate.samples)}


def _data(rehearsal: Rehearsal) -> dict[str, Any]:
    state, history = rehearsal.state, rehearsal.history
    return {
        "dry_run": True,
        "goal": one_line(state.started.goal),
        "base": state.started.base,
        "budget_usd": state.ceiling,
        "parallel": rehearsal.lanes,
        "simulated_schedule": [asdict(slot) for slot in rehearsal.schedule],
        "estimate": {
            "usd": _figure(history.usd, _effort(rehearsal)),
            "seconds": _figure(history.seconds, _span(rehearsal)),
            "usd_per_task": _figure(history.usd, 1),
            "seconds_per_task": _figure(history.seconds, 1),
            "planner_usd": _figure(history.planner_usd, not state.tasks),
        },
        "notes": rehearsal.notes,
    }


def _lines(rehearsal: Rehearsal) -> Iterator[str]:
    state, history = rehearsal.state, rehearsal.history
    yield "A dry run: nothing was paid for or recorded, and no check was run."
    yield (
        f"The run would start from {state.started.base_name}, "
        f"with {counted(rehearsal.lanes, 'lane')} and a ceiling of ${state.ceiling:g}."
    )
    yield from rehearsal.notes
    yield ""
    if not state.tasks:
        yield "There is no schedule until the planner, which a dry run does not pay, has made a plan."
    elif rehearsal.schedule:
        yield "A simulation, in which each task lands first time and a typical one takes 1:"
        rows = [["", s.task, str(s.lane), f"{s.start:g}", f"{s.end:g}"] for s in rehearsal.schedule]
        yield from columns([["", "task", "lane", "start", "end"], *rows])
    yield ""
    if not history.seconds.samples:
        yield "No estimate: no task has finished in this repository's recent runs."
    elif state.tasks:
        yield from _estimate(rehearsal, "", _effort(rehearsal), _span(rehearsal))
    else:
        yield from _estimate(rehearsal, " of a typical task", 1, 1)
    if planner := _figure(history.planner_usd, not state.tasks):
        yield f"Planning has cost about ${planner['expected']:.2f} a run."


def _estimate(rehearsal: Rehearsal, of_what: str, effort: float, span: float) -> Iterator[str]:
    if usd := _figure(rehearsal.history.usd, effort):
        spread = f"${usd['low']:.2f} to ${usd['high']:.2f}, {_basis(usd)}"
        yield f"Estimated cost{of_what}: ${usd['expected']:.2f} ({spread})."
        if usd["expected"] > rehearsal.state.ceiling:
            yield "That is over the ceiling, at which the run would stop. --budget raises it."
    else:
        yield "No estimate of cost: every earlier task had an unpriced turn."
    if seconds := _figure(rehearsal.history.seconds, span):
        spread = f"{duration(seconds['low'])} to {duration(seconds['high'])}, {_basis(seconds)}"
        yield f"Estimated time{of_what}: {duration(seconds['expected'])} ({spread})."


def _basis(figure: dict[str, float]) -> str:
    return f"from {counted(int(figure['samples']), 'earlier task')}"
