"""Offer the queued fixes to a planner, and check their claims again once it has built."""

from functools import partial
from types import NoneType

from towpath import prompts
from towpath.engine import documents
from towpath.engine.budget import OutOfMoney
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn, take
from towpath.model.audit import Drift, DriftMended, Recheck, Rechecks
from towpath.phases.audit.gate import recheck_faults
from towpath.phases.audit.register import drift_of
from towpath.phases.audit.shelf import sources_at
from towpath.phases.gates import refusal

RECHECKER = Role("auditor", Rechecks)
MOST_OFFERED = 30


def queued_fixes(run: Run) -> list[str]:
    """The oldest first. The list varies, so keep it out of a turn's key."""
    return list(map(str, _queued(run)[:MOST_OFFERED]))


async def confirm_fixes(run: Run) -> None:
    """Whatever comes of it, the run goes on: a fix that is not confirmed stays in the queue."""
    commit, key = run.state.tip, f"audit/fixes/{run.state.tip}"
    if key not in run.state.recorded and not _queued(run):
        return
    tried = {each.id: each for each in documents.once(run.ledger, key, list[Drift], partial(_tried, run))}
    for check in await _recheck(run, key, tried) if tried else ():
        outcome = "is mended" if _mends(check, tried[check.id]) else "stays queued"
        if outcome == "is mended":
            mend = partial(run.project.record, DriftMended(check.id, commit))
            documents.once(run.ledger, f"{key}/{check.id}", NoneType, mend)
        run.note(f"{check.id} in {tried[check.id].path} {outcome}. {check.why}")


async def _recheck(run: Run, key: str, tried: dict[str, Drift]) -> tuple[Recheck, ...]:
    sources = sources_at(run, run.state.tip)
    turn = Turn(key, RECHECKER, partial(prompts.render, "audit_again", drift=tried.values()), sources.commit)
    try:
        reply = await take(run, turn.gated(lambda given: refusal(recheck_faults(given, tried, sources))))
    except OutOfMoney:
        run.note("No money was left to check the docs fixes, so they stay queued.")
        return ()
    if reply.result is None or reply.failure:
        run.note(f"The docs fixes could not be checked, so they stay queued. {reply.failure}")
        return ()
    return reply.result.claims


def _queued(run: Run) -> list[Drift]:
    return [each for each in drift_of(run.project).values() if each.is_queued]


def _tried(run: Run) -> list[Drift]:
    """Those that a task names, or whose doc or evidence a planner's tasks changed.

    A plan file costs no turn that it did not ask for.
    """
    state = run.state
    changes = () if state.started.plan else run.repo.changes(state.started.base, state.tip)
    changed = {change.path for change in changes}
    briefs = " ".join(each.task.brief for each in state.tasks.values() if each.status == "landed")
    return [
        each
        for each in _queued(run)
        if each.id in briefs or changed & {each.path, *(cited.path for cited in each.claim.evidence)}
    ]


def _mends(check: Recheck, drift: Drift) -> bool:
    """Where the code was to change, the claim has to stand as it was."""
    if drift.standing == "fix-code":
        return check.outcome == "agrees" and check.quote.split() == drift.claim.quote.split()
    return check.outcome != "drifts"
