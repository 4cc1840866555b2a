"""Between two milestones: ship the one, prove and tag its merge, and begin the next from the target."""

import asyncio
import re
import time
from collections.abc import Sequence

from msgspec.structs import replace

from towpath.engine.run import Run
from towpath.model.errors import TowpathError
from towpath.model.evidence import Entry
from towpath.model.program import BranchBegun, MilestoneBegun, Stage, Standing
from towpath.phases import ship
from towpath.phases.build import branch
from towpath.phases.build.history import OwnersMove
from towpath.phases.final_review import finish
from towpath.phases.receipts import store
from towpath.phases.sending import send
from towpath.phases.setup import set_up
from towpath.phases.ship import merge, pull
from towpath.phases.ship.convoy import has_work
from towpath.phases.ship.push import publish
from towpath.phases.ship.route import Route
from towpath.views.dossier import dossier_of


async def begin(run: Run, stage: Stage) -> None:
    state = run.state
    if stage.standing != "planned":
        return
    commands = {name: its for name, its in state.commands.items() if name not in run.config.commands}
    if not state.shipment.merge:
        run.record(MilestoneBegun(stage.name, commands))
        return
    route = Route.of(run)
    begun = next_branch(run, stage.number, route.require_target(route.look()), ())
    try:
        await publish(route, run.repo.refs(store.ref_of(begun.record)))
    except TowpathError as error:
        run.note(f"The record {begun.record} was not published, so only this machine can verify it. {error}")
    run.record(begun, MilestoneBegun(stage.name, commands))
    branch.move(run.ledger)
    await set_up(run)


def next_branch(run: Run, number: int, base: str, entries: Sequence[Entry]) -> BranchBegun:
    """The receipts of the branch that is left are kept under a name of their own."""
    state = run.state
    record = f"{run.id}{state.program.suffix}"
    store.save(run.ledger, replace(dossier_of(run.ledger, "closed"), run=record))
    stem = re.sub(r"-m[0-9]+$", "", state.started.branch)
    return BranchBegun(f"{stem}-m{number}", base, tuple(entries), record)


async def hand_over(run: Run) -> Standing | None:
    """None if the last milestone's pull request is open, and nothing waits for it."""
    asked = run.state.shipping.asked
    if not (asked and has_work(run)):
        return "built"
    await send(run)
    with ship.recording_failure(run):
        route = Route.of(run)
        if asked.mode == "merge":
            await _await_merge(route)
        if route.shipment.merge:
            await merge.tag_merge(route, route.shipment.tag or merge.direct_tag(route))
            return "shipped"
    if not route.shipment.pull:
        return "built"
    if run.state.program.ahead[1:]:
        url = route.shipment.pull.url
        fix = f"Merge it, then `towpath resume {run.id}`. `towpath watch {run.id}` waits for that."
        raise OwnersMove("milestone_unmerged", f"The next milestone builds once {url} is merged.", fix=fix)
    return None


async def withdraw(run: Run) -> bool:
    """See that nothing merges the branch by itself. True if that is too late, and it has been tagged."""
    shipment = run.state.shipment
    if shipment.pull and not shipment.merge:
        route = Route.of(run)
        proposal = route.github.pull_request(shipment.pull.number)
        if proposal.auto_merge and not proposal.merged_at:
            route.github.disarm_auto_merge(proposal)
        proposal = pull.seen(route, route.github.pull_request(proposal.number))
        if not proposal.merged_at:
            run.note(f"{proposal.html_url} is abandoned, and is yours to close.")
            return False
    return bool(shipment.pull or shipment.merge) and await hand_over(run) == "shipped"


async def _await_merge(route: Route) -> None:
    """Auto-merge is armed."""
    run, settings = route.run, route.run.config.ship
    deadline = time.monotonic() + settings.wait_seconds
    while not route.shipment.merge and time.monotonic() < deadline:
        await asyncio.sleep(settings.poll_seconds)
        await finish(run)
        pending = await ship.advance(route, "merge")
        if pending and pending.failed:
            raise ship.unfinished(run, pending)
