"""What has left the machine, as it was read back."""

from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins

from towpath.model import shipping as s
from towpath.model.state import State
from towpath.views import one_line


def shipping_data(state: State) -> dict[str, Any]:
    shipping = state.shipping
    shipment = state.shipment
    pull, health = shipment.pull, shipment.health
    return {
        "mode": shipping.asked and shipping.asked.mode,
        "pushed": shipment.seen and shipment.seen.commit,
        "pull_request": pull and {"number": pull.number, "url": pull.url, "auto_merge": pull.auto_merge},
        "obligations": _obligations(state),
        "merged": shipment.merge and shipment.merge.commit,
        "tag": shipment.tag,
        "health": health and {"passed": health.passed, "failed": health.failed},
        "failures": to_builtins(shipping.failures),
    }


def shipping_lines(state: State) -> Iterator[str]:
    for line in state.lines:
        yield from (f"{line.name}: {words}" if state.sides else words for words in _standing(line))
    for problem in dict.fromkeys(problem for line in state.lines for problem in line.shipping.failures):
        if not (state.stop and state.stop.problem == problem):
            yield f"Failed earlier: {problem.code}: {one_line(problem.message, 200)}"


def _standing(state: State) -> Iterator[str]:
    shipment = state.shipment
    for event in (shipment.seen, shipment.pull, shipment.merge, shipment.health):
        if event and (words := shipping_words(event)):
            yield words
    if shipment.tag:
        yield f"Tagged {shipment.tag}."
    if shipment.seen and shipment.seen.commit and not state.shipping.has_left(state.tip):
        yield f"The branch's head, {state.tip[:12]}, has not been pushed."
    for job, is_cleared in _obligations(state).items():
        yield f"The CI job {job} has {'succeeded' if is_cleared else 'not been seen to succeed'} on the head."


def shipping_words(event: s.ShipEvent) -> str | None:
    match event:
        case s.ShipAsked():
            return f"Asked to ship: {event.mode}" + (f", and to watch {event.watch}." if event.watch else ".")
        case s.CallMade():
            return f"Outbound: {event.call}"
        case s.PushGuarded(receipt=receipt):
            results = ", ".join(f"{each.name}: {each.result}" for each in receipt.results)
            return f"Guards on {', '.join(receipt.refs)}: {results}."
        case s.ShipFailed():
            return f"Shipping failed: {event.problem.message}"
        case s.RemoteSeen(commit=str(commit)):
            return f"{event.remote} has {event.branch} at {commit[:12]}."
        case s.PullSeen():
            return f"Pull request: {event.url}" + " (auto-merge is armed)" * event.auto_merge
        case s.ObligationCleared():
            return f"The CI job {event.job} succeeded on {event.commit[:12]}."
        case s.MergeProven():
            return f"Merged into {event.target} as {event.commit[:12]}."
        case s.MergeTagged():
            return f"Tagged {event.tag}."
        case s.CommentHeard():
            return f"{event.url} needs {'a fix' if event.task else 'a reply' if event.reply else 'nothing'}."
        case s.HealthChecked():
            total = len(event.passed) + len(event.failed)
            return f"Health checks after the merge: {len(event.passed)} of {total} passed."
        case _:
            return None


def _obligations(state: State) -> dict[str, bool]:
    cleared = state.shipment.cleared
    return {job: cleared.get(job) == state.tip for job in state.config.ship.obligations}
