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


def tell(ledger: Ledger, task: str, note: str) -> None:
    if not 0 < len(note.strip()) <= LONGEST_NOTE:
        message = f"A note has from 1 to {LONGEST_NOTE:,} characters."
        raise BadInput("bad_usage", message, fix='towpath tell TASK "WHAT TO DO"')
    with ledger.commanding() as state:
        ledger.record(TaskTold(task_named(state, task).id, note.strip()))


def retry(ledger: Ledger, task: str, note: str) -> None:
    with ledger.commanding() as state:
        if task_named(state, task).status not in ("blocked", "skipped"):
            status, reason = state.standings()[task]
            message = f"{task} has no failure of its own to retry: it is {status}" + (
                f" ({reason})." if reason else "."
            )
            raise Refused("not_blocked", message, fix=f"towpath why {task} --run {state.id}")
        if note:
            tell(ledger, task, note)
        ledger.record(TaskReopened(task))


def skip(ledger: Ledger, task: str) -> None:
    with ledger.commanding() as state:
        if task_named(state, task).status == "landed":
            raise Refused(
                "already_landed", f"{task} has landed.", fix=f"towpath undo {task} --run {state.id}"
            )
        ledger.record(TaskSkipped(task))
