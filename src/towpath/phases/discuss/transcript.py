"""The threads, for people."""

from collections.abc import Iterable, Iterator

from towpath.engine import documents
from towpath.engine.ledger import Ledger
from towpath.model.discussion import DOCUMENT, Discussed, Discussion


def transcript(discussion: Discussion, exchanges: Iterable[Discussed]) -> str:
    return "\n\n".join(part for each in exchanges for part in _parts(discussion, each))


def publish(ledger: Ledger) -> None:
    discussion = ledger.state.discussion
    exchanges = list(discussion.exchanges.values())
    text = f"# Discussion\n\n{transcript(discussion, exchanges)}\n"
    documents.write(ledger, DOCUMENT, text, (exchanges, list(discussion.settled.values())))


def _parts(discussion: Discussion, exchange: Discussed) -> Iterator[str]:
    thread = f" (thread {exchange.thread})" * (exchange.thread != exchange.id)
    yield f"{exchange.id}{thread}: {exchange.question}"
    yield exchange.answer
    if exchange.citations:
        yield "\n".join(f"- {each}" for each in exchange.citations)
    if exchange.change:
        yield f"It calls for a change ({exchange.change.phase}): {exchange.change}"
        settled = discussion.settled.get(exchange.id)
        outcome = f" by the {settled.phase} phase: {settled.response.reason}" if settled else "."
        yield f"The change is {discussion.standing(exchange)}{outcome}"
