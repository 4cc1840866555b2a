"""Which task goes next: a pure function of the state."""

from collections import defaultdict
from collections.abc import Collection, Container, Mapping

from towpath.model.state import State
from towpath.model.tasks import Progress
from towpath.project.globs import overlap


def is_buildable(state: State, progress: Progress) -> bool:
    return is_due(state, progress) and progress.id not in state.held


def is_due(state: State, progress: Progress) -> bool:
    return progress.status in ("pending", "running") and all(
        state.tasks[need].status == "landed" for need in progress.task.needs
    )


def next_task(
    state: State,
    active: Collection[str],
    unpaid: Container[str],
    priorities: Mapping[str | None, float],
    may_begin: bool,
) -> Progress | None:
    """An open attempt goes on at once. A new one needs a lane, and files that no active task may touch."""
    held = state.held
    ready = [
        progress
        for name, progress in state.tasks.items()
        if (may_begin or progress.attempt)
        and is_due(state, progress)
        and not (name in active or name in unpaid or name in held)
    ]
    if not ready:
        return None
    ready.sort(
        key=lambda progress: (not progress.attempt, progress.status == "pending", -priorities[progress.id])
    )
    taken: dict[State, list[str]] = defaultdict(list)
    for name in active:
        taken[state.line(state.tasks[name].task.repo)] += claims(state.tasks[name])
    free = (its for its in ready if its.attempt or not overlap(claims(its), taken[state.line(its.task.repo)]))
    return next(free, None)


def claims(progress: Progress) -> list[str]:
    """Its declared files, and those in which it has already met a conflict."""
    met = (f"/{path}" for fault in progress.faults if fault.kind == "conflict" for path in fault.paths)
    return [*progress.task.files, *met]
