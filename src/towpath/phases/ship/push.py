"""Guard what a run would publish, ask about old keys, and push it."""

import asyncio
from collections.abc import Mapping

from towpath.engine.decisions import decide
from towpath.guards import push as guard
from towpath.guards.allowed import allow, revoke
from towpath.guards.sending import push, refusal
from towpath.model.decisions import Decision
from towpath.model.errors import TowpathError
from towpath.model.guards import GuardReceipt
from towpath.model.shipping import PushBegun, PushGuarded, ShipFailed
from towpath.phases.receipts import store
from towpath.phases.ship.route import Route

KEYS = "keys "
"""How the key of a decision about test keys begins. Their blobs follow."""


async def publish(route: Route, refs: Mapping[str, str], tip: str | None = None) -> None:
    """Guard these refs, and push them. `tip` is how much of the branch they carry."""
    run = route.run
    _honour_answers(route)
    receipt = await _inspect(route, refs)
    if (
        tip
        and _are_old_keys(route, receipt)
        and decide(run.ledger, _about_keys(route, receipt)).option == "a"
    ):
        _honour_answers(route)
        receipt = await _inspect(route, refs)
    if not receipt.passed:
        raise refusal(receipt)
    await route.heed()
    if tip:
        run.record(PushBegun(route.branch, tip))
        await route.heed()  # An `undo` from here on reverts. One that came just before stops us.
    push(route.repo, run.config.guards, refs, route.remote, receipt, route.calling)


async def publish_receipts(route: Route) -> None:
    """They let a clone verify the branch, but the branch does not wait for them."""
    ref = store.ref_of(route.run.id)
    try:
        store.keep(route.run.ledger, unstopped="done")
        await publish(route, route.repo.refs(ref))
    except TowpathError as error:
        route.run.record(ShipFailed(error.problem))
        route.run.note(f"The receipts were not published, so only this machine can verify. {error}")


async def _inspect(route: Route, refs: Mapping[str, str]) -> GuardReceipt:
    route.calling(f"git ls-remote {route.remote}")
    receipt = await asyncio.to_thread(guard.inspect, route.repo, route.run.config.guards, refs, route.remote)
    route.run.record(PushGuarded(receipt))
    for finding in (each for result in receipt.results for each in result.published):
        route.run.note(f"{route.remote} has this already, and its history is left as it is: {finding}")
    return receipt


def _are_old_keys(route: Route, receipt: GuardReceipt) -> bool:
    """Whether nothing else stops the push. A task that landed can only have inherited one."""
    state = route.run.state
    stops = [each for result in receipt.results for each in (*result.findings, *result.gaps)]
    if not stops or len(stops) > len(receipt.keys):
        return False
    ours = {entry.commit for entry in state.entries if not entry.is_owners}
    commits = {finding.commit for finding in receipt.keys} - ours
    return all(commit and route.repo.is_ancestor(commit, state.started.base) for commit in commits)


def _about_keys(route: Route, receipt: GuardReceipt) -> Decision:
    return Decision(
        key=KEYS + " ".join(sorted({finding.blob for finding in receipt.keys if finding.blob})),
        phase="ship",
        question=f"May what looks like a key, and is older than this run, be pushed to {route.remote}?",
        options={"a": "Yes, all of these are harmless test keys", "b": "No, push nothing"},
        reserved="irreversible",
        document="\n".join(map(str, receipt.keys)),
    )


def _honour_answers(route: Route) -> None:
    """A yes is remembered by blob, for every later run, unless the owner takes it back."""
    ours = route.run.state.keyed(KEYS)
    for asked in route.run.state.decisions.values():
        if asked.decision.key.startswith(ours) and asked.answer:
            blobs = asked.decision.key.removeprefix(ours).split()
            if asked.answer.option == "a":
                allow(route.repo, blobs)
            elif asked.former:
                revoke(route.repo, blobs)
