"""The owner gives up a program's milestone."""

import click

from towpath.cli.output import json_option, run_option, show
from towpath.engine.ledger import Ledger
from towpath.engine.steering import checked_note
from towpath.model.errors import BadInput, Refused
from towpath.model.program import AbandonAsked, Stage
from towpath.model.state import State
from towpath.views import one_line
from towpath.views.summary import summary_data


@click.command()
@click.argument("milestone", type=int)
@click.option("--note", default="", help="Why. The roadmap for the rest is made with this in view.")
@run_option
@json_option
def abandon(milestone: int, note: str, run: str | None) -> None:
    """Give up the milestone in hand, and slice the rest again."""
    ledger = Ledger.find(run)
    with ledger.commanding() as state:
        stage = _in_hand(state, milestone)
        ledger.record(AbandonAsked(stage.name, checked_note(note)))
        said = f"Milestone {milestone}, {one_line(stage.milestone.title)}, is to be archived as abandoned."
        lines = [said, f"Its work stays on {state.started.branch}."]
    run_state = ledger.run_state
    lines += [f"To go on: towpath resume {ledger.id}"] * (run_state != "running")
    show(lambda: summary_data(ledger.state, run_state), lambda: lines)


def _in_hand(state: State, number: int) -> Stage:
    status = f"towpath status {state.id}"
    stage = next((each for each in state.program.stages.values() if each.number == number), None)
    if stage is None:
        raise BadInput("no_milestone", f"Run {state.id} has no milestone {number}.", fix=status)
    if stage.standing == "planned":
        message = f"Milestone {number} has not begun. Only the one in hand can be abandoned."
        raise Refused("not_in_hand", message, fix=status)
    if stage.has_ended or state.shipment.merge:
        message = f"Milestone {number} is {stage.standing if stage.has_ended else 'merged'}, and so it stays."
        raise Refused("not_in_hand", message, fix=f'towpath run "GOAL" --on {state.id}')
    return stage
