"""A run that is not started: would it be accepted, in what order would it go, and what might it cost?"""

import os
from collections import defaultdict
from dataclasses import dataclass

from towpath.engine.project import Project, state_directory
from towpath.model.state import State
from towpath.model.tasks import Progress
from towpath.phases import launch
from towpath.phases.build.schedule import next_task
from towpath.phases.setup.needs import check_agents, require_git
from towpath.project.plans import remaining_path
from towpath.sandbox import Sandbox
from towpath.upkeep.history import History

MOST_SIMULATED = 2000


@dataclass(frozen=True)
class Slot:
    """Times are in units of effort."""

    task: str
    lane: int
    start: float
    end: float


@dataclass(frozen=True)
class Rehearsal:
    state: State
    notes: list[str]
    lanes: int
    schedule: list[Slot]
    history: History


def rehearse(project: Project, request: launch.Request) -> Rehearsal:
    started, notes = launch.opening(project, request)
    config, state = started.config, State(started, 0)
    require_git()
    check_agents(state)
    if unprotected := Sandbox.choose(config.sandbox, state_directory(), os.environ).unprotected:
        notes.append(unprotected)
    if request.plan:
        state.tasks = {task.id: Progress(task) for task in request.plan.tasks}
    if is_huge := len(state.tasks) > MOST_SIMULATED:
        notes.append(f"The schedule of more than {MOST_SIMULATED:,} tasks is not simulated.")
    lanes = int(request.overrides.get("parallel", config.limits.parallel))
    return Rehearsal(state, notes, lanes, [] if is_huge else _simulate(state, lanes), History.of(project))


def _simulate(state: State, lanes: int) -> list[Slot]:
    """Each task holds one lane for as long as its estimate, and lands at its first attempt."""
    priorities = defaultdict[str | None, float](float)
    priorities.update(remaining_path([progress.task for progress in state.tasks.values()]).items())
    now, schedule, active = 0.0, list[Slot](), dict[str, Slot]()
    while True:
        if progress := next_task(state, active, (), priorities, len(active) < lanes):
            lane = min(set(range(1, len(active) + 2)) - {slot.lane for slot in active.values()})
            active[progress.id] = Slot(progress.id, lane, now, round(now + progress.task.estimate, 6))
            schedule.append(active[progress.id])
        elif active:
            now = min(slot.end for slot in active.values())
            for name in [name for name, slot in active.items() if slot.end == now]:
                del active[name]
                state.tasks[name].status = "landed"
        else:
            return schedule
