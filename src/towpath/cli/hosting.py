"""Driven mode: the commands with which a host takes a run's turns."""

import json
import shlex
import time
from functools import partial
from pathlib import Path

import click
from msgspec import to_builtins

from towpath.cli.detach import hand_over
from towpath.cli.output import json_option, run_option, show
from towpath.engine import hosting
from towpath.engine.host_results import read_result
from towpath.engine.ledger import Ledger
from towpath.model.errors import BadInput, Refused
from towpath.model.events import OVER
from towpath.model.host import Offer, host_needed
from towpath.model.turns import Failure, Report
from towpath.project.config import load_config
from towpath.project.files import read_text
from towpath.views.summary import summary_data

GLANCE_SECONDS = 0.05
GRACE_SECONDS = 3
"""How long a turn is held back so that its driver may leave first."""


@click.command("next")
@click.option("--again", metavar="ID", help="Hand out this turn once more.")
@click.option(
    "--timeout",
    type=click.IntRange(0, 86_400),
    default=600,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for checks and other agents.",
)
@run_option
@json_option
def next(again: str | None, timeout: int, run: str | None) -> int:
    """Move a run on, and hand out its next turn as JSON."""
    ledger = _ledger_of(again) if again else Ledger.find(run)
    ledger.project.require_owner()
    offer = hosting.take_again(ledger, again) if again else _advance(ledger, time.monotonic() + timeout)
    run_state, stop = ledger.run_state, ledger.state.stop
    out = [name for name, tray in hosting.open_turns(ledger).items() if tray.taken.exists()]
    step = "turn" if offer else _step(ledger, run_state, out)
    data = {"version": 1, "next": step, "turn": to_builtins(offer), "out": out}
    data |= summary_data(ledger.state, run_state)
    is_stopped = step in (*OVER, "halted")
    if is_stopped and stop and stop.problem:
        data["error"] = to_builtins(stop.problem)
    click.echo(json.dumps(data))
    return stop.exit_status if is_stopped and stop else 4 if step == "decision" else 0


def _advance(ledger: Ledger, deadline: float) -> Offer | None:
    """The driver is a process apart, so nothing is lost if the host cuts this command short."""
    began: float | None = None
    while True:
        run_state, now = ledger.run_state, time.monotonic()
        ledger.refresh()
        if run_state != "running" or began is None or now > min(began + GRACE_SECONDS, deadline):
            if offer := hosting.take(ledger):
                return offer
            if run_state == "running" and (_needs_a_decision(ledger) or now > deadline):
                return None
        if run_state == "running":
            time.sleep(GLANCE_SECONDS)
        elif began is not None or run_state in OVER:
            return None
        else:
            _start_driver(ledger)
            began = time.monotonic()


def _start_driver(ledger: Ledger) -> None:
    load_config(ledger.repo.root)  # The driver could tell of a fault only in its log.
    seen = ledger.outside_events
    hand_over(ledger, wait=False)
    while ledger.run_state == "running" and ledger.outside_events == seen:
        time.sleep(GLANCE_SECONDS)
        ledger.refresh()
    if ledger.outside_events == seen:
        raise Refused("detach_failed", "The run's driver would not start.", fix=f"towpath resume {ledger.id}")


def _needs_a_decision(ledger: Ledger) -> bool:
    """A decision is open, and no task is moving without it."""
    state = ledger.state
    return bool(state.open_decisions) and all(status != "running" for status, _ in state.standings().values())


def _step(ledger: Ledger, run_state: str, out: list[str]) -> str:
    stop = ledger.state.stop
    if run_state in OVER:
        return run_state
    if run_state == "waiting" and stop and stop.problem not in (None, host_needed(ledger.id)):
        return "halted"
    return "submit" if out else "decision" if _needs_a_decision(ledger) else "again"


@click.command()
@click.argument("turn", metavar="ID")
@click.option("--result", metavar="FILE", help="JSON, or findings in Markdown. `-` is the standard input.")
@click.option("--outcome", type=click.Choice(["failed", "unavailable"]), help="End it with no result.")
@click.option("--note", default="", help="Why, with --outcome.")
@json_option
def submit(turn: str, result: str | None, outcome: str | None, note: str) -> None:
    """Give a turn its answer. The first one stands."""
    if (result is not None and outcome) or (note and not outcome):
        raise click.UsageError("Give --result, or else --outcome with its --note.")
    ledger = _ledger_of(turn)
    ledger.project.require_owner()
    declined = Report(failure=Failure("declined", f"the host said {outcome}. {note[:2000]}".strip()))
    is_new = hosting.submit(ledger, turn, (lambda _: declined) if outcome else partial(_report, result))
    said = f"Turn {turn} has its answer." if is_new else f"Turn {turn} had an answer already, which stands."
    command = host_needed(ledger.id).fix
    show(
        lambda: {"run": ledger.id, "turn": turn, "repeated": not is_new, "command": command},
        lambda: [said, f"To go on: {command}"],
    )


def _report(file: str | None, offer: Offer) -> Report:
    fix = f"towpath submit {offer.id} --result {shlex.quote(offer.result_file)}"
    if file is None:
        if offer.role != "coder":
            raise BadInput("bad_result", f"A {offer.role} turn needs a result.", fix=fix)
        return Report()
    path = Path("/dev/stdin" if file == "-" else file)
    if not offer.read_only and path.resolve().is_relative_to(offer.workspace):
        message = f"{file} is in the workspace, where it would be taken for part of the work. Move it."
        raise BadInput("bad_result", message, fix=fix)
    return Report(read_result(read_text(path), offer.schema))


def _ledger_of(turn: str) -> Ledger:
    return Ledger.find(turn.partition(".")[0])
