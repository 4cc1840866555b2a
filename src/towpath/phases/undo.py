"""Take back unpublished work, as one more event."""

from dataclasses import dataclass

from towpath.engine.ledger import Ledger
from towpath.engine.steering import task_named
from towpath.model.errors import Refused
from towpath.model.events import TasksUndone
from towpath.phases.build import branch


@dataclass(frozen=True)
class Undoing:
    tasks: list[str]
    commits: list[str]
    plan_too: bool


def preview(ledger: Ledger, task: str | None, phase: str | None) -> Undoing:
    state = ledger.state
    chosen = state.dependants([task_named(state, task).id]) if task else list(state.tasks)
    begun = [name for name in chosen if state.tasks[name].serial]
    commits = [entry.commit for entry in state.entries if entry.task in chosen]
    if commits:
        holders = ledger.repo.git.line(
            "for-each-ref", "--format=%(refname)", "--contains", commits[0]
        ).split()
        ours = (f"refs/heads/{state.started.branch}", state.ref(""))
        if elsewhere := [ref for ref in holders if not ref.startswith(ours)]:
            message = f"That work has left the run's branch: {elsewhere[0]} holds it."
            raise Refused(
                "already_published", message, fix=f"git revert {' '.join(c[:12] for c in commits[::-1])}"
            )
    return Undoing(begun, commits, phase == "plan" and state.started.plan is None)


def undo(ledger: Ledger, task: str | None, phase: str | None) -> Undoing:
    with ledger.commanding():
        branch.adopt(ledger)
        undoing = preview(ledger, task, phase)
        if undoing.commits:
            ledger.record(branch.without(ledger, undoing.tasks, "the owner took work back"))
        ledger.record(TasksUndone(tuple(undoing.tasks), undoing.plan_too))
    branch.move(ledger)
    return undoing
