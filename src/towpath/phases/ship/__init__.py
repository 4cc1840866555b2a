"""Take a finished branch to its remote. Each pass looks at the world first, so any may be repeated."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from towpath.engine.budget import OutOfMoney
from towpath.engine.decisions import Waiting
from towpath.engine.run import Halt, Run
from towpath.github import PullRequest
from towpath.model.errors import Failed, Refused, TowpathError
from towpath.model.shipping import MergeProven, Mode, ShipFailed
from towpath.phases.build import branch
from towpath.phases.final_review import finish
from towpath.phases.judge.verdict import some
from towpath.phases.ship import merge, pull
from towpath.phases.ship.convoy import Convoy, has_work
from towpath.phases.ship.merge import Pending
from towpath.phases.ship.moved import take_in
from towpath.phases.ship.push import publish, publish_receipts
from towpath.phases.ship.route import Route, Sighting
from towpath.phases.ship.signing import sign_branch
from towpath.phases.ship.stamp import stamp, unstamp

PROPOSING = ("pr", "merge")
LAG_SECONDS = (1, 2, 4, 8)


def foresee(run: Run, mode: Mode) -> None:
    """Say at the start what will stand in the way at the end. It asks nothing of the network."""
    planned = run.state.started.plan.tasks if run.state.started.plan else ()
    for line in dict.fromkeys(run.line(task.repo) for task in planned) or run.lines:
        try:
            route = Route.of(line)
            if mode in PROPOSING:
                _ = route.github
        except TowpathError as error:
            if not line.state.entries:
                line.note(f"Shipping will fail unless this is mended: {error} {error.problem.fix}")


async def ship(run: Run, mode: Mode, route: Route | None = None) -> None:
    """Returns once all that the mode asks for has been read back."""
    settings = run.config.ship
    deadline = time.monotonic() + settings.wait_seconds
    with recording_failure(run):
        convoy = Convoy(run, route)
        pending = await convoy.step(partial(advance, afresh=True), mode)
        while pending:
            if pending.failed or time.monotonic() >= deadline:
                raise unfinished(run, pending)
            run.note(f"Shipping waits for {pending}.")
            await asyncio.sleep(settings.poll_seconds)
            await finish(run)
            pending = await convoy.step(advance, mode)


async def advance(route: Route, mode: Mode, *, afresh: bool = False) -> Pending | None:
    """Go as far as one can now. Unless `afresh`, a moved target is merged in only where it matters."""
    run, shipment = route.run, route.shipment
    if run.state.open_decisions:
        raise Waiting
    if not (shipment.merge or has_work(run)):
        raise Failed("nothing_to_ship", "The branch holds no work.", fix=f"towpath status {run.id}")
    if not shipment.merge and (pending := await _patiently(route, mode, afresh)):
        return pending
    if shipment.merge and shipment.merge.head != run.state.tip:
        message = f"The branch was merged at {shipment.merge.head[:12]}, which is not its head."
        raise Failed("already_merged", message, fix=f'towpath run "GOAL" --on {run.id} --ship pr')
    if mode == "direct" and not shipment.pull:
        await merge.tag_merge(route, shipment.tag or merge.direct_tag(route))
        await publish_receipts(route)
    return None


@contextmanager
def recording_failure(run: Run) -> Iterator[None]:
    """A later success does not erase it."""
    try:
        yield
    except TowpathError as error:
        if not isinstance(error, Halt | OutOfMoney):
            run.record(ShipFailed(error.problem))
        raise


def unfinished(run: Run, pending: Pending) -> Failed:
    if pending.failed:
        where = (
            f"{run.line(pending.repo).state.tip[:12]} in {pending.repo}"
            if pending.repo
            else run.state.tip[:12]
        )
        message = f"On {where}, CI failed: {some(job.name for job in pending.failed)}."
        return Failed("ci_failed", message, fix=f"towpath watch {run.id}")
    return Failed("ship_unfinished", f"Shipping still waits for {pending}.", fix=f"towpath ship {run.id}")


async def _patiently(route: Route, mode: Mode, afresh: bool) -> Pending | None:
    pending = await _deliver(route, mode, afresh)
    for pause in LAG_SECONDS:
        if pending and pending.is_lag:
            await asyncio.sleep(min(pause, route.run.config.ship.poll_seconds))
            pending = await _deliver(route, mode, afresh=False)
    return pending


async def _deliver(route: Route, mode: Mode, afresh: bool) -> Pending | None:
    run, state = route.run, route.run.state
    proposal = pull.find(route) if mode in PROPOSING or route.shipment.pull else None
    if proposal and proposal.merged_at:
        return merge.prove(route, pull.seen(route, proposal))
    sighting = route.look()
    if _was_merged(route, sighting):
        return None
    _survey(route, mode, sighting)
    if afresh or _is_stale(route, sighting, proposal) or _merges_now(mode, proposal):
        await _bring_up_to_date(route, sighting)
    if sighting.branch != state.tip and (mode != "direct" or run.config.ship.obligations):
        merge.require_free_numbers(route, sighting.target)
        await publish(route, {f"refs/heads/{route.branch}": state.tip}, state.tip)
        route.saw(state.tip)
    if mode == "direct":
        return merge.obligations(route) or await merge.merge_directly(route, sighting)
    if afresh or sighting.branch != state.tip:
        await publish_receipts(route)
    if mode in PROPOSING:
        proposal = await pull.propose(route, proposal)
        if proposal.head.sha != state.tip:
            return Pending(f"{proposal.html_url} to show {state.tip[:12]}", is_lag=True)
        if mode == "merge":
            return await merge.merge_pull(route, proposal)
    return merge.obligations(route)


def _was_merged(route: Route, sighting: Sighting) -> bool:
    """By us before a crash, or by the owner."""
    repo, tip = route.repo, route.run.state.tip
    if not (sighting.target and repo.is_ancestor(tip, sighting.target)):
        return False
    since = repo.git.line("rev-list", "--ancestry-path", "--topo-order", f"{tip}..{sighting.target}", "--")
    route.run.record(MergeProven(route.branch, route.target, [tip, *since.split()][-1], tip))
    return True


def _survey(route: Route, mode: Mode, sighting: Sighting) -> None:
    """Learn how much is published, and refuse a way that is closed."""
    run, state, there = route.run, route.run.state, sighting.branch
    shared = there and route.repo.git.line("merge-base", there, state.tip)
    route.saw(shared)
    if there != shared and there in state.known_commits:
        message = f"{route.remote} has {route.branch} as it was before it was rebuilt, and we never force."
        fix = f"`git push {route.remote} --delete {route.branch}`, then `towpath ship {run.id}`."
        raise Refused("push_rejected", message, fix=fix)
    if mode != "push":
        route.require_target(sighting)
    if mode == "direct" and sighting.default_branch not in (None, route.target):
        message = (
            f"`direct` goes to the default branch, {sighting.default_branch}, and not to {route.target}."
        )
        raise Refused("no_target", message, fix=f"towpath ship {run.id} --ship pr")


def _is_stale(route: Route, sighting: Sighting, proposal: PullRequest | None) -> bool:
    is_stuck = proposal is not None and proposal.mergeable_state in ("dirty", "behind")
    return is_stuck or sighting.branch != route.run.state.tip or route.run.config.ship.stamp is not None


def _merges_now(mode: Mode, proposal: PullRequest | None) -> bool:
    """What we merge ourselves was checked together with the target as it is."""
    is_ready = proposal is not None and proposal.mergeable_state in merge.MERGEABLE
    return mode == "direct" or (mode == "merge" and is_ready)


async def _bring_up_to_date(route: Route, sighting: Sighting) -> None:
    run, state, repo = route.run, route.run.state, route.repo
    if sighting.target and not repo.is_ancestor(state.started.base, sighting.target):
        run.note(f"The run began on commits that {route.target} at {route.remote} lacks. They ship with it.")
    for name, theirs in ((route.branch, sighting.branch), (route.target, sighting.target)):
        if theirs and not repo.is_ancestor(theirs, state.tip):
            unstamp(run)
            await take_in(route, f"{route.remote}/{name}", theirs)
            await finish(run)
    if (settings := run.config.ship.stamp) and state.entries[-1].kind != "stamp":
        unstamp(run)
        await finish(run)
        await stamp(route, settings, sighting.target or state.started.base)
    branch.require_current(run.ledger)
    sign_branch(run.ledger)
    branch.require_current(run.ledger)
