"""The command with which the owner defers what was drafted and not built."""

import click

from towpath.cli.output import json_option, run_option, show
from towpath.cli.steering import acknowledge, answerer, by_option
from towpath.engine import deferrals
from towpath.engine.ledger import Ledger
from towpath.model.decisions import Answer
from towpath.views import one_line
from towpath.views.loops import draft_lines, loop_data


@click.command()
@click.argument("name", metavar="[LIST]", required=False)
@by_option
@run_option
@json_option
def ratify(name: str | None, by: str | None, run: str | None) -> None:
    """Defer what a run drafted and did not build. With no LIST, show it."""
    ledger = Ledger.find(run)
    state = ledger.state
    if name is None:
        show(lambda: {"run": ledger.id, **loop_data(state)}, lambda: [*draft_lines(state)] or ["None."])
        return
    drafts = deferrals.ratify(ledger, name, Answer(*answerer(by), option="a"))
    go_on = [f"To go on: towpath resume {ledger.id}"] * (ledger.run_state == "failed")
    acknowledge(ledger, *(f"Deferred: {one_line(draft.path)}" for draft in drafts), *go_on)
