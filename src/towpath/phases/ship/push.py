"""The one way out of the machine for a git object."""

import asyncio
from collections.abc import Callable, Mapping

from towpath.engine.decisions import decide
from towpath.git import Repository
from towpath.git.program import complaint
from towpath.guards import push as guard
from towpath.guards.allowed import allow, revoke
from towpath.guards.destination import Destination
from towpath.guards.redaction import redact
from towpath.model.decisions import Decision
from towpath.model.errors import Failed, Refused, TowpathError
from towpath.model.guards import GuardReceipt, Guards
from towpath.model.shipping import PushBegun, PushGuarded, ShipFailed
from towpath.phases.judge.verdict import some
from towpath.phases.receipts import store
from towpath.phases.ship.route import Route

ONLY_THESE = ("--porcelain", "--atomic", "--no-follow-tags", "--recurse-submodules=no")
KEYS = "keys "
"""How the key of a decision about test keys begins. Their blobs follow."""


def push(
    repo: Repository,
    policy: Guards,
    refs: Mapping[str, str],
    remote: str,
    receipt: GuardReceipt,
    calling: Callable[[str], object],
) -> None:
    """Make each of these refs name its object, all or none, never by force, and read that back."""
    assert refs, "With none, git would choose what to push."
    if not guard.authorises(receipt, repo, policy, refs, remote):
        raise refusal(receipt)
    destination, updates = Destination(repo, remote), [f"{new}:{ref}" for ref, new in refs.items()]
    commands = [("push", *ONLY_THESE, "--", remote, *updates)]
    if any(repo.common_dir.glob("lfs/objects/*/*/*")):  # Its hook would do this, but we run no hook.
        commands.insert(0, ("lfs", "push", remote, *refs.values()))
    for command in commands:
        calling(f"git {'lfs ' * (command[0] == 'lfs')}push {destination.address} {' '.join(updates)}")
        done = repo.git.run(*command, ok=range(256))
        if done.returncode:
            rejected = [line for line in done.stdout.decode(errors="replace").split("\n") if line[:1] == "!"]
            said = redact(" ".join((*rejected, complaint(done)))[:2000], policy)
            fix = "Mend what the remote reports, then give the command again. Nothing was forced."
            raise Refused("push_rejected", f"The push failed: {said}", fix=fix)
    calling(f"git ls-remote {destination.address}")
    if not refs.items() <= (destination.refs or {}).items():
        message = f"The push seemed to work, but {destination.address} does not show it."
        raise Refused("push_rejected", message, fix="Give the command again: it looks before it acts.")


def refusal(receipt: GuardReceipt) -> Failed:
    findings = [f"{result.name}: {each}" for result in receipt.results for each in result.findings]
    gaps = [gap for result in receipt.results for gap in result.gaps]
    if findings:
        fix = "Take it out of the history, or if it is a harmless key, see `towpath guard allow --help`."
        return Failed("guard_failed", f"Nothing was pushed: {some(findings)}.", fix=fix)
    cause = gaps[0].cause if gaps else "what the guards saw is no longer what would be pushed."
    return Failed(
        "guard_incomplete", f"Nothing was pushed: {cause}", fix=gaps[0].fix if gaps else "towpath ship"
    )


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
