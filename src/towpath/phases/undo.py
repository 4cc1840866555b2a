"""Take back work, as one more event. What we have pushed is reverted."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from towpath.engine.ledger import Ledger
from towpath.engine.steering import require_built, task_named
from towpath.model.errors import Refused
from towpath.model.events import TasksUndone
from towpath.phases.build import branch, history
from towpath.phases.receipts.store import keep

WHY = "the owner took work back"


@dataclass(frozen=True)
class Undoing:
    tasks: list[str]
    commits: list[str]
    requeued: list[str]
    """Landed tasks that no longer apply without these. They keep their work, and are merged again."""
    plan_too: bool


def preview(ledger: Ledger, task: str | None, phase: str | None) -> Undoing:
    state = ledger.state
    require_built(state)
    chosen = state.dependants([task_named(state, task).id]) if task else list(state.tasks)
    closed = state.program.closed_tasks
    is_between = state.program.stages and all(each.name in state.archives for each in state.program.ahead[:1])
    if task in closed or (is_between and not task):
        message = "That work belongs to a milestone that has closed, and so it stays."
        raise Refused("already_published", message, fix=f'towpath tell TASK "WHAT TO DO" --run {state.id}')
    chosen = [name for name in chosen if name not in closed]
    begun = [name for name in chosen if state.tasks[name].attempts and state.tasks[name].status != "skipped"]
    commits, requeued = [], []
    for line in ledger.lines:
        if its := [entry.commit for entry in line.state.entries if entry.task in begun]:
            _require_ours(line, its)
            accounted = {*begun, *(entry.task for entry in history.without(line, begun, WHY).entries)}
            requeued += [each.task for each in line.state.entries if each.task and each.task not in accounted]
            commits += its
    return Undoing(begun, commits, requeued, phase == "plan" and state.started.plan is None)


def undo(ledger: Ledger, task: str | None, phase: str | None) -> Undoing:
    require_built(ledger.state)
    for line in ledger.lines:
        branch.adopt(line)
    with ledger.commanding():
        undoing = preview(ledger, task, phase)
        for line in ledger.lines:
            if any(entry.commit in undoing.commits for entry in line.state.entries):
                line.record(history.without(line, undoing.tasks, WHY))
        if undoing.tasks or undoing.plan_too:
            ledger.record(TasksUndone(tuple(undoing.tasks), undoing.plan_too))
    for line in ledger.lines:
        branch.move(line)
    keep(ledger)
    return undoing


def _require_ours(ledger: Ledger, commits: list[str]) -> None:
    state, name = ledger.state, ledger.state.started.branch
    holders = ledger.repo.git.line("for-each-ref", "--format=%(refname)", "--contains", commits[0]).split()
    is_pushed = any(entry.commit == commits[0] for entry in history.published(state))
    ours = [f"refs/heads/{name}", state.ref("*"), *[f"refs/remotes/*/{name}"] * is_pushed]
    elsewhere = [ref for ref in holders if not any(fnmatchcase(ref, each) for each in ours)]
    if merge := state.shipment.merge:
        elsewhere.append(merge.target)
    if elsewhere:
        message = f"That work has left the run's branch: {elsewhere[0]} holds it."
        fix = f"git revert {' '.join(commit[:12] for commit in reversed(commits))}"
        raise Refused("already_published", message, fix=fix)
