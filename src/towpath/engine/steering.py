"""The owner's commands to a run, live or not. Each is recorded only if it still applies."""

from towpath.engine.ledger import Ledger
from towpath.model.errors import BadInput, Refused
from towpath.model.events import TaskReopened, TaskSkipped, TaskTold
from towpath.model.state import State
from towpath.model.tasks import Progress

LONGEST_NOTE = 100_000


def task_named(state: State, name: str) -> Progress:
    if name in state.tasks:
        return state.tasks[name]
    from towpath.project.files import nearest

    near = nearest(name, state.tasks)
    message = f"Run {state.id} has no task {name!r}." + (f" Did you mean {near!r}?" if near else "")
    raise BadInput("no_task", message, fix=f"towpath status {state.id}")


def require_built(state: State) -> None:
    if state.started.under_review:
        message = f"Run {state.id} only reviews work that was done elsewhere."
        raise Refused("only_a_review", message, fix="Change that work, then `towpath review` it again.")


def require_branch(state: State) -> None:
    require_built(state)
    if not state.started.makes_branch:
        message = f"Run {state.id} builds nothing, so it has no branch to ship."
        raise Refused("no_branch", message, fix="towpath runs")


def checked_note(note: str) -> str:
    if len(note) > LONGEST_NOTE:
        message = f"The note has {len(note):,} characters; the limit is {LONGEST_NOTE:,}."
        raise BadInput("bad_usage", message, fix="Commit the text, and name its path in a shorter note.")
    return note.strip()


def tell(ledger: Ledger, task: str, note: str) -> None:
    if not (note := checked_note(note)):
        raise BadInput("bad_usage", "The note is empty.", fix='towpath tell TASK "WHAT TO DO"')
    require_built(ledger.state)
    with ledger.commanding() as state:
        ledger.record(TaskTold(task_named(state, task).id, note))


def retry(ledger: Ledger, task: str, note: str) -> None:
    told = [TaskTold(task, note)] if (note := checked_note(note)) else []
    require_built(ledger.state)
    with ledger.commanding() as state:
        if task_named(state, task).status not in ("blocked", "skipped"):
            standing = ": ".join(filter(None, state.standings()[task]))
            message = f"{task} has no failure of its own to retry. It is {standing}."
            raise Refused("not_blocked", message, fix=f"towpath why {task} --run {state.id}")
        ledger.record(*told, TaskReopened(task))


def skip(ledger: Ledger, task: str) -> None:
    require_built(ledger.state)
    with ledger.commanding() as state:
        if task_named(state, task).status == "landed":
            raise Refused(
                "already_landed", f"{task} has landed.", fix=f"towpath undo {task} --run {state.id}"
            )
        ledger.record(TaskSkipped(task))
