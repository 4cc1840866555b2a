"""Offer the queued fixes to a planner, and check their claims again once it has built."""

from collections.abc import Iterator
from functools import partial

from towpath import prompts
from towpath.engine import documents
from towpath.engine.budget import OutOfMoney
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn, take
from towpath.model import digest
from towpath.model.audit import Drift, DriftMended, Quotation, Recheck, Rechecks
from towpath.phases.audit.register import drift_of
from towpath.phases.audit.survey import evidence_faults, first_faults, sources_at
from towpath.phases.quoting import Sources

RECHECKER = Role("auditor", Rechecks)
MOST_OFFERED = 30


def queued_fixes(run: Run) -> list[str]:
    """The oldest first. The list varies, so keep it out of a turn's key."""
    return list(map(str, _queued(run)[:MOST_OFFERED]))


async def confirm_fixes(run: Run) -> None:
    """Whatever comes of it, the run goes on: a fix that is not confirmed stays in the queue."""
    commit, key = run.state.tip, f"audit/fixes/{digest(run.state.tip)}"
    if key not in run.state.recorded and not _queued(run):
        return
    tried = {each.id: each for each in documents.once(run.ledger, key, list[Drift], partial(_tried, run))}
    if not tried:
        return
    sources = sources_at(run, commit)
    turn = Turn(key, RECHECKER, partial(prompts.render, "audit_again", drift=tried.values()), commit)
    try:
        reply = await take(run, turn.gated(lambda given: first_faults(_faults(given, tried, sources))))
    except OutOfMoney:
        return run.note("No money was left to check the docs fixes, so they stay queued.")
    if reply.result is None or reply.failure:
        return run.note(f"The docs fixes could not be checked, so they stay queued. {reply.failure}")
    for check in reply.result.claims:
        if _mends(check, tried[check.id]):
            mend = partial(run.project.record, DriftMended(check.id, commit))
            documents.once(run.ledger, f"{key}/{check.id}", None, mend)
            run.note(f"{check.id} in {tried[check.id].path} is mended. {check.why}")
        else:
            run.note(f"{check.id} in {tried[check.id].path} stays queued. {check.why}")
    return None


def _queued(run: Run) -> list[Drift]:
    return [each for each in drift_of(run.project).values() if each.is_queued]


def _tried(run: Run) -> list[Drift]:
    """Those that a task names, or whose doc or evidence the run changed."""
    changed = {change.path for change in run.repo.changes(run.state.started.base, run.state.tip)}
    briefs = " ".join(each.task.brief for each in run.state.tasks.values() if each.status == "landed")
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


def _faults(given: Rechecks, tried: dict[str, Drift], sources: Sources) -> Iterator[str]:
    if sorted(check.id for check in given.claims) != sorted(tried):
        yield f"Give one outcome for each of these, and no other: {', '.join(tried)}."
        return
    for check in given.claims:
        drift = tried[check.id]
        if check.outcome == "removed" and sources.line(drift.path, drift.claim.quote):
            yield f"{check.id} was not removed: its words are still in {drift.path}."
        if check.outcome == "agrees":
            yield from sources.faults([Quotation(drift.path, check.quote)])
            yield from evidence_faults(sources, f"{check.id} is said to agree", check.evidence)
