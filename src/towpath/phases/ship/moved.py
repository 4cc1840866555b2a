"""Merge in what others have pushed, and check the result before it joins the branch."""

from collections.abc import Sequence
from functools import partial

from towpath.engine.decisions import decide
from towpath.engine.run import Run
from towpath.model import digest
from towpath.model.decisions import Decision
from towpath.model.events import TaskAdded
from towpath.model.evidence import Entry
from towpath.model.plan import Task
from towpath.phases.build import branch, history
from towpath.phases.judge.suite import Suite
from towpath.phases.judge.verdict import some
from towpath.phases.launch import TOWPATH
from towpath.phases.ship.route import Route
from towpath.prompts import fenced

BY_HAND = "I will merge it into the branch myself"


async def take_in(route: Route, name: str, theirs: str) -> None:
    """It may leave tasks to be built."""
    run, repo = route.run, route.repo
    merged = repo.merge_commits(run.state.tip, theirs)
    if merged.conflicts:
        _clear_the_way(run, name, theirs, merged.conflicts)
        merged = repo.merge_commits(run.state.tip, theirs)
    onto, message = run.state.tip, f"Merge {name} into {route.branch}"
    commit = repo.commit(merged.tree, [onto, theirs], message, repo.identity() or TOWPATH)
    suite = Suite.after(run, run.state.landed)
    verdicts = await suite.all(commit)
    mending = []
    if faults := [suite.fault(verdict) for verdict in verdicts if not verdict.passed]:
        problem = f"With {name} merged in, {faults[0].summary}"
        _ask(run, name, theirs, problem, "Add a task that mends it")
        brief = f"{problem}. Mend that, keeping what both sides meant.\n\n{fenced(faults[0].detail)}"
        mending = [TaskAdded(Task(f"merge-{commit[:8]}", f"Make the checks pass with {name}", brief))]
    entry = Entry(commit, None, tuple(verdict.receipt.key for verdict in verdicts), "merge", theirs)
    await route.heed()
    branch.add(run.ledger, onto, entry, f"{name} had moved, and was merged in", *mending)


def _clear_the_way(run: Run, name: str, theirs: str, conflicts: Sequence[str]) -> None:
    """The tasks that conflict come off. In the queue again, they meet it as they would any conflict."""
    tasks = [entry.task for entry in history.touching(run.ledger, conflicts) if entry.task]
    without = partial(history.without, run.ledger, tasks, f"{some(tasks)} must be merged with {name}")
    cleared = without()
    tip = cleared.entries[-1].commit if cleared.entries else run.state.started.base
    remedy = None if run.repo.merge_commits(tip, theirs).conflicts else f"Have a coder resolve {some(tasks)}"
    _ask(run, name, theirs, f"{name} has moved, and conflicts with the branch in {some(conflicts)}", remedy)
    with run.ledger.exclusive():
        run.record(without())


def _ask(run: Run, name: str, theirs: str, problem: str, remedy: str | None) -> None:
    """Returns only if the owner, or their policy, takes the remedy."""
    if remedy:
        key, options = f"moved/{digest(theirs, problem)}", {"a": remedy, "b": BY_HAND}
        decision = Decision(key, "ship", f"{problem}. What now?", options, "a", "It is checked and reviewed.")
        if decide(run.ledger, decision).option == "a":
            return
    fix = f"On {run.state.started.branch}, `git merge {theirs[:12]}`; then `towpath resume {run.id}`."
    raise history.OwnersMove("merge_by_hand", f"{problem}.", fix=fix)
