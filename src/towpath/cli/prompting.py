"""`towpath prompt`, `towpath eval` and `towpath case`."""

from dataclasses import asdict
from pathlib import Path

import click

from towpath.cli.driving import begin
from towpath.cli.options import budget_option, given, parallel_option
from towpath.cli.output import json_option, progress, run_option, show
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.model.errors import BadInput
from towpath.model.ratchet import Ratchet
from towpath.phases import launch
from towpath.phases.judges import JUDGES
from towpath.views import columns, counted

# What needs Jinja loads on use, since `towpath --help` loads every door.


@click.command()
@click.argument("name", required=False, metavar="[ROLE]")
@json_option
def prompt(name: str | None) -> int:
    """Print a role's built-in prompt, to start your own from."""
    from towpath.phases.ratchet.overrides import known
    from towpath.prompts import own

    if name is None:
        show(lambda: {"prompts": own.names()}, own.names)
    else:
        text = own.built_in(known(name))
        show(lambda: {"prompt": name, "text": text}, text.splitlines)
    return 0


@click.command("eval")
@click.argument("role", type=click.Choice(list(JUDGES)), metavar="ROLE")
@click.option(
    "--against", "candidate", type=Path, required=True, metavar="FILE", help="The candidate prompt."
)
@click.option(
    "--cases", "files", type=Path, multiple=True, metavar="FILE", help="Only the cases in this file."
)
@click.option("--agent", "agents", multiple=True, metavar="NAME", help="Only on this agent.")
@click.option("--dry-run", is_flag=True, help="Only show the price. Nothing is paid for.")
@budget_option("the whole eval")
@parallel_option
@json_option
def eval(
    role: str,
    candidate: Path,
    files: tuple[Path, ...],
    agents: tuple[str, ...],
    dry_run: bool,
    **limits: float | None,
) -> int:
    """Try a candidate prompt against the current one, over cases.

    ROLE is reviewer, completion_judge, stop_judge or action_judge.
    """
    from towpath.phases.ratchet.opening import prepare
    from towpath.phases.ratchet.pricing import Price, rates
    from towpath.upkeep.history import recent

    project = Project.here()
    request = launch.Request(f"Try {candidate} as the {role}'s prompt", overrides=given(limits), kind="eval")
    trial, ratchet = prepare(project, request, role, candidate, files, agents), Ratchet()
    ratchet.apply(trial)
    price = Price.of(list(ratchet.cells.values()), rates(recent(project), role))
    lines = [f"{counted(len(trial.cases), 'case')} on {', '.join(trial.agents)}. {price}"]
    lines += ["One cell of each such agent goes first, to price the rest."] * bool(price.unpriced)
    if dry_run:
        data = {"dry_run": True, "cases": len(trial.cases), "agents": trial.agents, "price": asdict(price)}
        show(lambda: data, lambda: ["A dry run: nothing was paid for.", *lines])
        return 0
    progress("\n".join(lines))
    return begin(project, request, None, wait=False, detach=False, opening=lambda _: [trial])


@click.command()
@click.argument("number", type=click.IntRange(1), required=False, metavar="[TURN]")
@click.option(
    "--expect", multiple=True, metavar="VERDICT", help="The right verdict. By default, the turn's own."
)
@click.option("--name", metavar="NAME", help="The case's id. By default, the run's and the turn's.")
@click.option("--why", default="", metavar="TEXT", help="Why that verdict is right.")
@run_option
@json_option
def case(number: int | None, expect: tuple[str, ...], name: str | None, why: str, run: str | None) -> int:
    """Save a reviewer's or a judge's turn as a case. With no TURN, list them."""
    from towpath.phases.ratchet.saving import heard, save

    ledger = Ledger.find(run)
    turns = dict(enumerate(heard(ledger), 1))
    if number is None:
        listed = [
            {"turn": n, "role": turn.role, "task": turn.task, "agent": turn.agent, "verdict": turn.verdict}
            for n, turn in turns.items()
        ]
        rows = [[str(value or "-") for value in row.values()] for row in listed]
        nothing = f"Run {ledger.id} has no turn to save. `--run RUN` chooses another."
        show(
            lambda: {"run": ledger.id, "turns": listed},
            lambda: columns([[*listed[0]], *rows]) if rows else [nothing],
        )
        return 0
    if number not in turns:
        raise BadInput(
            "bad_turn", f"Run {ledger.id} has no turn {number}.", fix=f"towpath case --run {ledger.id}"
        )
    ledger.project.require_owner()
    path, left_out = save(ledger, turns[number], name or f"{ledger.id}-{number}", expect, why)
    lines = [f"Saved {path}", *(f"It leaves out {each}, which is not text." for each in left_out)]
    show(lambda: {"run": ledger.id, "path": str(path), "left_out": left_out}, lambda: lines)
    return 0
