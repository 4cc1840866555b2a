"""What a job sees of the project's other repositories."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from towpath.engine.ledger import Ledger
from towpath.git import Repository
from towpath.model.repositories import Sibling
from towpath.model.state import State

TRAILERS = "--format=%(trailers:key=Towpath-Task,valueonly)"


def siblings_for(ledger: Ledger, commit: str, task: str | None = None) -> tuple[Sibling, ...]:
    """Each as far as this task, or the work that this commit holds, needs it; or else at its base.

    So what lands elsewhere meanwhile voids no receipt, and breaks no task that did not ask for it.
    """
    state = ledger.state
    if not state.sides:
        return ()
    needed = needed_by(state, [task, *_tasks_in(ledger.repo, state.started.base, commit)])
    others = (line for line in (state.whole, *state.sides.values()) if line is not state)
    return tuple(
        Sibling(line.name, state.config.repositories[line.name].path, _as_far_as(line, needed))
        for line in others
    )


def needed_by(state: State, tasks: Iterable[str | None]) -> set[str]:
    """However indirectly."""
    found, unseen = set[str](), list(tasks)
    while unseen:
        if progress := state.tasks.get(unseen.pop() or ""):
            unseen += set(progress.task.needs) - found
            found.update(progress.task.needs)
    return found


def trees_of(ledger: Ledger, siblings: Sequence[Sibling]) -> list[tuple[str, str]]:
    """Receipts bind to these, so they hold when a commit is signed or made again."""
    return [(each.name, ledger.line(each.name).repo.tree_of(each.commit)) for each in siblings]


def told_of(state: State, siblings: Sequence[Sibling]) -> str:
    """For the end of a prompt."""
    if not siblings:
        return ""
    places = "".join(f"- {each.name}: ../{each.name}, at {each.commit[:12]}\n" for each in siblings)
    return (
        f"\n\n# The project's repositories\n\nYou are in {state.name}. A task changes one repository, which "
        "its `repo` names. The others are checked out read-only, with the landed work that a task `needs`, "
        f"and the checks find them in the same place:\n\n{places}"
    )


def _as_far_as(line: State, needed: set[str]) -> str:
    return next((e.commit for e in reversed(line.entries) if e.task in needed), line.started.base)


@lru_cache(maxsize=1024)
def _tasks_in(repo: Repository, base: str, commit: str) -> list[str]:
    return repo.git.line("rev-list", "--no-commit-header", TRAILERS, f"{base}..{commit}", "--").split()
