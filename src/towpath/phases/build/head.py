"""No run ends on a head that has not been tested in full, nor with a commit that was never checked."""

import dataclasses

from msgspec.structs import replace

from towpath.engine.checks import base_receipt, results_of
from towpath.engine.run import Run, together
from towpath.model.errors import Failed
from towpath.model.events import EntryChecked, HeadProved
from towpath.model.evidence import Entry, Fault
from towpath.phases.build import branch, history
from towpath.phases.judge.change import Change
from towpath.phases.judge.suite import Suite, landed_by, tasks_in
from towpath.phases.judge.verdict import UNNAMED, Verdict, lost_tests, some


async def prove_head(run: Run) -> bool:
    """False if the branch had to change, so that there is building to do again."""
    state = run.state
    if branch.adopt(run.ledger) or not await vet_entries(run):
        return False
    entries = list(state.entries)
    if entries and entries[-1].kind == "stamp":  # The receipts of the tree beneath it carry over.
        entries.pop()
    if all(entry.kind == "archive" for entry in entries):  # There is no work to prove.
        return True
    suite = _suite_at(run, entries[-1])
    verdicts = await suite.all(entries[-1].commit)
    for verdict in verdicts:
        if _fault(suite, verdict):
            await _bisect(run, verdict.name, entries)
            return False
    proved = HeadProved(entries[-1].commit, tuple(verdict.receipt.key for verdict in verdicts))
    if proved != state.head:
        run.record(proved)
    return not branch.adopt(run.ledger)


async def vet_entries(run: Run) -> bool:
    """Check the commits that a rebuilt branch made anew. False if one had to come off."""
    await vet_owner(run)
    unchecked = [entry for entry in run.state.entries if entry.task and entry.receipts is None]
    outcomes = await together(*(_vet(run, entry) for entry in unchecked))
    for entry, faults in zip(unchecked, outcomes, strict=True):
        if faults:
            _take_off(run, entry, faults)
            return False
    return True


async def vet_owner(run: Run) -> None:
    """Their newest commit must pass, or every task on top of it would be blamed."""
    unchecked = [entry for entry in run.state.entries if entry.is_owners and entry.receipts is None]
    if unchecked:
        if faults := await _vet(run, unchecked[-1]):
            _take_off(run, unchecked[-1], faults)
        run.record(*(EntryChecked(entry.commit, ()) for entry in unchecked[:-1]))


def drop_orphans(run: Run) -> bool:
    """Work comes off when what it needs has come off another repository's branch. True if any did."""
    tasks, dropped = run.state.tasks, False
    for line in run.lines if run.state.sides else ():
        with line.ledger.exclusive() as state:
            landed = (entry.task for entry in state.entries if entry.task)
            orphans = [t for t in landed if any(tasks[n].status != "landed" for n in tasks[t].task.needs)]
            if orphans:
                line.record(history.without(line.ledger, orphans, f"what {some(orphans)} needs came off"))
                dropped = True
        branch.move(line.ledger)
    return dropped


def _suite_at(run: Run, entry: Entry) -> Suite:
    """With the `checks` of each task that it holds, which later work must not break."""
    state, suite = run.state, Suite.after(run, landed_by(run.state, entry.commit))
    closed = state.program.closed_tasks  # A later milestone may change what they check.
    tasks = (progress.task for progress in tasks_in(state, entry.commit) if progress.id not in closed)
    owed = {f"check:{task.id}:{n}": command for task in tasks for n, command in enumerate(task.checks, 1)}
    return dataclasses.replace(suite, commands=suite.commands | owed)


async def _vet(run: Run, entry: Entry) -> list[Fault]:
    suite, where = _suite_at(run, entry), ""
    if entry.task and (evidence := run.state.tasks[entry.task].evidence):
        change = Change(run, run.state.tasks[entry.task].task, evidence.patch)
        suite, where = dataclasses.replace(suite, change=change, wide=evidence.wide), "on the rebuilt branch "
    verdicts = await suite.all(entry.commit)
    faults = [suite.fault(verdict, where) for verdict in verdicts if not verdict.passed]
    if not faults:
        run.record(EntryChecked(entry.commit, tuple(verdict.receipt.key for verdict in verdicts)))
    return faults


def _fault(suite: Suite, verdict: Verdict) -> Fault | None:
    state, on_base = suite.run.state, base_receipt(suite.run, verdict.name)
    if not verdict.passed:
        return replace(suite.fault(verdict, "it broke the full suite: "), kind="head")
    if not on_base or any(
        e.is_owners or e.kind == "merge" for e in state.entries
    ):  # People may drop any test.
        return None
    retired = {test for evidence in state.landed for test in evidence.retired}
    missing = lost_tests(results_of(suite.run, on_base), verdict.results)
    if lost := [test for test in missing if test not in retired and not (retired and UNNAMED in test)]:
        return Fault("head", f"with it, the full suite no longer runs {some(lost)}")
    return None


async def _bisect(run: Run, name: str, entries: list[Entry]) -> None:
    """The last entry is known to be bad, and the base and any head that passed to be good."""

    async def fault_at(index: int) -> Fault | None:
        suite, commit = _suite_at(run, entries[index]), entries[index].commit
        return _fault(suite, await suite.steadily(name, commit)) if name in suite.names else None

    state, bad = run.state, len(entries) - 1
    passed = (n for n, entry in enumerate(entries[:bad]) if state.head and entry.commit == state.head.commit)
    good = max(passed, default=-1)
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (good, middle) if await fault_at(middle) else (middle, bad)
    fault = await fault_at(bad) or Fault("head", f"{name} could not be run to its end on the branch")
    _take_off(run, entries[bad], [fault])


def _take_off(run: Run, entry: Entry, faults: list[Fault]) -> None:
    if entry.task is None:
        cause = f"commit {entry.commit[:12]} does not pass: {faults[0].summary}."
        fix = f"Commit a fix to {run.state.started.branch}, then `towpath resume {run.id}`."
        if entry.kind:
            raise Failed("branch_fails", f"The {entry.kind} {cause}", fix=fix)
        raise Failed("owner_commit_fails", f"Your {cause}", fix=fix)
    with run.ledger.exclusive() as state:
        if entry in state.entries:
            rebuilt = history.without(run.ledger, [entry.task], f"{entry.task} came off: {faults[0].summary}")
            run.record(rebuilt, *state.tasks[entry.task].sent_back(faults, run.limits.attempts))
    branch.move(run.ledger)
