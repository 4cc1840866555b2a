"""The commands that reach a remote."""

import time
from pathlib import Path
from typing import get_args

import click

from towpath.cli.driving import conclude, drive
from towpath.cli.options import budget_option
from towpath.cli.output import json_option, progress, show
from towpath.engine.ledger import Ledger
from towpath.engine.steering import require_branch
from towpath.github import GitHub, GitHubError
from towpath.model.errors import Refused
from towpath.model.shipping import Mode, ShipAsked
from towpath.phases import resumption
from towpath.phases.ship.new import Founding
from towpath.phases.ship.route import remote_of


@click.command()
@click.argument("run", required=False)
@click.option(
    "--ship", "mode", type=click.Choice(get_args(Mode)), help="By default, as before; or else a pull request."
)
@budget_option("the whole run")
@json_option
def ship(run: str | None, mode: Mode | None, usd: float | None) -> int:
    """Publish a run's branch, once the guards have passed."""
    ledger = Ledger.find(run)
    require_branch(ledger.state)
    asked = ledger.state.shipping.asked
    return _drive(ledger, ShipAsked(mode or (asked.mode if asked else _usual_mode(ledger))), usd)


@click.command()
@click.argument("run", required=False)
@click.option("--once", is_flag=True, help="Deal with what is there now, and do not wait for more.")
@budget_option("the whole run")
@json_option
def watch(run: str | None, once: bool, usd: float | None) -> int:
    """Follow a pull request: mend CI, answer reviewers, check health."""
    ledger = Ledger.find(run)
    require_branch(ledger.state)
    asked = ledger.state.shipping.asked
    if not asked:
        raise Refused(
            "not_shipped", f"Run {ledger.id} has not been shipped.", fix=f"towpath ship {ledger.id}"
        )
    return _drive(ledger, ShipAsked(asked.mode, "once" if once else "until merged"), usd)


@click.command()
@click.argument("name", metavar="OWNER/NAME")
@click.option("--public", is_flag=True, help="By default, it is private.")
@click.option("--yes", is_flag=True, help="Do it. Without this, it is only a preview.")
@json_option
def new(name: str, public: bool, yes: bool) -> None:
    """Create a repository on GitHub, and its checkout here."""

    def calling(call: str) -> None:
        progress(f"Outbound: {call}")

    github = GitHub.named(name, calling)
    founding = Founding(github, Path.cwd() / name.rpartition("/")[2], not public, calling)
    facts = founding.carry_out() if yes else founding.preview()
    private = facts.private if facts else founding.private
    what = f"the {'private' if private else 'public'} repository {github.api.host}/{github.name}"
    command = None if yes else f"towpath new {name}{' --public' * public} --yes"
    data = {"repository": github.name, "private": private, "checkout": str(founding.folder)}
    show(
        lambda: data | {"created": yes, "url": facts and facts.html_url, "command": command},
        lambda: [
            f"{'Made' if yes else 'This would make'} {what}, with a README, and {founding.folder}.",
            *([f"  {command}"] if command else []),
        ],
    )


def _usual_mode(ledger: Ledger) -> Mode:
    """Only a push, where there is no GitHub to open a pull request on."""
    try:
        for line in [line for line in ledger.lines if line.state.entries] or [ledger]:
            GitHub.of(line.repo, remote_of(line.repo, line.state))
    except GitHubError:
        return "push"
    except Refused:
        pass  # The run records that it has no remote.
    return "pr"


def _drive(ledger: Ledger, asked: ShipAsked, usd: float | None) -> int:
    since = time.time()
    with ledger.driving():
        resumption.resume(ledger, {"usd": usd} if usd else {})
        ledger.record(asked)
        drive(ledger, since)
    return conclude(ledger)
