"""Start a team, and write to it."""

from pathlib import Path

import click

from towpath.cli.driving import begin
from towpath.cli.looping import deliverable_option
from towpath.cli.options import driving_options, given, on_option, ship_option
from towpath.cli.output import json_option, run_option
from towpath.cli.steering import acknowledge
from towpath.engine import mail
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.engine.steering import checked_note
from towpath.model.errors import BadInput
from towpath.model.shipping import Mode
from towpath.model.team import OWNER, MessageSent
from towpath.phases import launch
from towpath.phases.team.lead import check_roles


@click.command()
@click.argument("goal")
@on_option
@ship_option
@deliverable_option
@driving_options
def team(
    goal: str,
    on: str | None,
    ship: Mode | None,
    deliverables: tuple[str, ...],
    unattended: bool,
    wait: bool,
    detach: bool,
    **limits: float | None,
) -> int:
    """Give a goal to a manager, who hands out work as it learns."""
    if not goal.strip():
        raise BadInput("bad_goal", "The goal is empty.", fix='towpath team "GOAL"')
    project = Project(launch.repository_at(Path.cwd()))
    check_roles(launch.written_config(project.repo))
    request = launch.Request(
        goal.strip(), None, on, unattended, given(limits), "team", deliverables=deliverables
    )
    return begin(project, request, ship, wait=wait, detach=detach)


@click.command()
@click.argument("role")
@click.argument("words", nargs=-1, required=True)
@run_option
@json_option
def message(role: str, words: tuple[str, ...], run: str | None) -> None:
    """Write to a role of a team, such as its manager."""
    ledger, text = Ledger.find(run), checked_note(" ".join(words))
    if not text:
        raise BadInput("bad_usage", "The message is empty.", fix=f'towpath message {role} "WHAT TO DO"')
    with ledger.commanding() as state:
        if not (roles := mail.roles_of(state)):
            raise BadInput(
                "no_role", f"Run {state.id} is not a team's.", fix='towpath tell TASK "WHAT TO DO"'
            )
        if role not in roles:
            raise BadInput(
                "no_role", f"The team has no role {role!r}.", fix=f"Choose from: {', '.join(roles)}."
            )
        ledger.record(MessageSent(f"owner/{len(state.team.messages)}", OWNER, role, text))
    acknowledge(ledger, f"The {role} will hear it at its next turn.")
