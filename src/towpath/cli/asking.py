"""`towpath ask`."""

from typing import Any

import click
from msgspec import to_builtins
from msgspec.structs import asdict

from towpath.cli.output import json_option, run_option, show
from towpath.engine.ledger import Ledger
from towpath.model.discussion import Discussed, Discussion
from towpath.phases.discuss.transcript import transcript


@click.command()
@click.argument("question", nargs=-1)
@click.option("--thread", metavar="ID", help="Follow up on an earlier question, such as q1.")
@run_option
@json_option
def ask(question: tuple[str, ...], thread: str | None, run: str | None) -> None:
    """Ask about a run and its code. With no question, show the threads."""
    ledger = Ledger.find(run)
    discussion = ledger.state.discussion
    if not question:
        shown = discussion.thread_of(thread) if thread else list(discussion.exchanges.values())
        show(
            lambda: {"run": ledger.id, "exchanges": [_data(discussion, each) for each in shown]},
            lambda: [transcript(discussion, shown) or "Nothing has been asked."],
        )
        return
    from towpath.phases.discuss import asking

    exchange = asking.ask(ledger, " ".join(question).strip(), thread)
    is_stuck = exchange.id in discussion.pending and not ledger.is_driven
    go_on = [f"To have it weighed: towpath resume {ledger.id}"] * is_stuck
    show(
        lambda: {"run": ledger.id, **_data(discussion, exchange)},
        lambda: [transcript(discussion, [exchange]), *go_on],
    )


def _data(discussion: Discussion, exchange: Discussed) -> dict[str, Any]:
    settled = discussion.settled.get(exchange.id)
    outcome = {"standing": discussion.standing(exchange), "reason": settled and settled.response.reason}
    return {**to_builtins(asdict(exchange)), **outcome}
