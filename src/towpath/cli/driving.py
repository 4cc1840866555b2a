"""The commands that hold a run's lock."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

import click
from msgspec import to_builtins

from towpath import notices
from towpath.cli.detach import hand_over
from towpath.cli.live import reporting
from towpath.cli.looping import for_option, loop_options, looped, new_deadline
from towpath.cli.options import driving_options, given, lane_option, on_option, ship_option
from towpath.cli.output import json_option, show
from towpath.engine.decisions import apply_policy
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.git import Repository
from towpath.model.config import Lane
from towpath.model.errors import BadInput
from towpath.model.events import CancelRequested, Noted, PolicySet, RunEvent
from towpath.model.shipping import Mode, ShipAsked
from towpath.phases import launch, resumption
from towpath.phases.conduct import conduct
from towpath.project.config import load_config
from towpath.project.importers import read_goal, read_plan
from towpath.upkeep.upgrade import before_a_run, hold_installation
from towpath.views.summary import summary, summary_data


@click.command()
@click.argument("goal", required=False)
@click.option(
    "--from", "document", metavar="FILE|ISSUE", help="Take the goal from a text file or a GitHub issue."
)
@click.option(
    "--plan", "plan_file", type=Path, metavar="FILE", help="Build a finished plan, with no planner."
)
@on_option
@ship_option
@click.option("--dry-run", is_flag=True, help="Only show the schedule and an estimate. Nothing is paid for.")
@loop_options
@lane_option
@driving_options
def run(
    goal: str | None,
    document: str | None,
    plan_file: Path | None,
    on: str | None,
    ship: Mode | None,
    lane: Lane | None,
    dry_run: bool,
    until: tuple[str, ...],
    span: str | None,
    deliverables: tuple[str, ...],
    unattended: bool,
    wait: bool,
    detach: bool,
    **limits: float | None,
) -> int:
    """Take a goal to a checked and reviewed branch."""
    if sum(source is not None for source in (goal, document, plan_file)) != 1:
        raise BadInput(
            "bad_usage", "Give one of a goal, --from FILE and --plan FILE.", fix='towpath run "GOAL"'
        )
    if plan_file and lane:
        raise BadInput("bad_usage", "A finished plan takes no lane.", fix="towpath run --plan FILE")
    plan, notes = read_plan(plan_file) if plan_file else (None, ())
    if document:
        goal, notes = read_goal(document)
    goal = (plan.goal if plan else goal or "").strip()
    if not goal and not plan:
        raise BadInput("bad_goal", "The goal is empty.", fix='towpath run "GOAL"')
    request = launch.Request(goal, plan, on, unattended, given(limits), lane=lane, notes=notes)
    project = Project((Repository.discover if dry_run else launch.repository_at)(Path.cwd()))
    request = looped(request, until, span, deliverables, project.repo.root)
    if dry_run:
        from towpath.cli.forecast import show_forecast

        _check_notifiers(project)
        show_forecast(project, request)
        return 0
    return begin(project, request, ship, wait=wait, detach=detach)


def begin(
    project: Project,
    request: launch.Request,
    ship: Mode | None,
    *,
    wait: bool,
    detach: bool,
    opening: Callable[[Ledger], Iterable[RunEvent]] = lambda _: (),
) -> int:
    since, on_version = time.time(), before_a_run(Path.cwd())
    _check_notifiers(project)
    asked: list[RunEvent] = [ShipAsked(ship)] if ship else []
    asked += map(Noted, [*on_version, *notices.failures(project)])
    ledger = launch.start(project, request, lambda ledger: [*opening(ledger), *asked])
    if detach:
        hand_over(ledger, wait=wait)
    else:
        with ledger.driving():
            drive(ledger, since, wait=wait)
    return conclude(ledger)


@click.command()
@click.argument("run", required=False)
@for_option
@driving_options
def resume(
    run: str | None, span: str | None, unattended: bool, wait: bool, detach: bool, **limits: float | None
) -> int:
    """Go on from where a run stopped, paying for nothing twice."""
    hold_installation()
    ledger, since = Ledger.find(run), time.time()
    _check_notifiers(ledger.project)
    with ledger.driving():
        moved = new_deadline(ledger, span)
        resumption.resume(ledger, given(limits))
        ledger.record(*moved)
        if unattended:
            ledger.record(PolicySet("recommended"))
        apply_policy(ledger)
        if not detach:
            drive(ledger, since, wait=wait)
    if detach:
        hand_over(ledger, wait=wait)
    return conclude(ledger)


@click.command()
@click.argument("run", required=False)
@json_option
def cancel(run: str | None) -> int:
    """Stop a run for good, keeping its work."""
    ledger = Ledger.find(run)
    if ledger.run_state != "done" and not ledger.state.cancelled:
        with ledger.commanding():
            ledger.record(CancelRequested())
    while ledger.run_state == "running":
        time.sleep(0.05)
    if ledger.state.cancelled and ledger.run_state != "cancelled":
        with ledger.driving():
            conduct(ledger)
    notices.post(ledger)
    show_summary(ledger)
    return 0


def drive(ledger: Ledger, since: float, *, wait: bool = False) -> None:
    conduct(ledger, wait=wait, watching=lambda run: reporting(run, since))


def conclude(ledger: Ledger) -> int:
    notices.post(ledger)
    stop = ledger.state.stop
    show_summary(ledger, **({"error": to_builtins(stop.problem)} if stop and stop.problem else {}))
    return stop.exit_status if stop else 0


def show_summary(ledger: Ledger, **extra: object) -> None:
    state, run_state = ledger.state, ledger.run_state
    show(lambda: summary_data(state, run_state) | extra, lambda: summary(state, run_state))


def _check_notifiers(project: Project) -> None:
    notices.check(load_config(project.repo.root).notices, project.repo.root)
