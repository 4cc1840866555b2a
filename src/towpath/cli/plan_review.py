"""The commands that review a plan, and revise it."""

from pathlib import Path
from typing import Any, get_args

import click

from towpath.cli import driving
from towpath.cli.options import driving_options, given
from towpath.cli.output import F, progress, run_option, show
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.git import Repository
from towpath.model.errors import BadInput, Refused
from towpath.model.plan_review import Depth, PlanSubmitted
from towpath.phases import launch
from towpath.phases.plan_review import commands
from towpath.phases.plan_review.outline import Outline
from towpath.phases.plan_review.revision import Revision
from towpath.views.plan_review_forecast import Forecast


def review_options(command: F) -> F:
    design = click.option(
        "--design", type=click.Choice(get_args(Depth)), help="Override its scope, here and in every revision."
    )
    deviate = click.option(
        "--deviate", "why", metavar="WHY", default="", help="Go on despite a refusal, and record why."
    )
    return design(deviate(run_option(driving_options(command))))


@click.command()
@click.argument("file", type=Path, required=False)
@click.option("--fresh", is_flag=True, help="Start a new review, though this file has one.")
@click.option("--agreed", multiple=True, metavar="ID", help="Hold that both voices propose the same.")
@click.option("--disputed", multiple=True, metavar="ID", help="Hold that they do not.")
@review_options
def review(
    file: Path | None,
    fresh: bool,
    agreed: tuple[str, ...],
    disputed: tuple[str, ...],
    design: Depth | None,
    why: str,
    run: str | None,
    **how: Any,
) -> int:
    """Review a Markdown plan or a plan file, or go on with its review."""
    outline, why = Outline.read(file) if file else None, why.strip()
    agreements = dict.fromkeys(agreed, True) | dict.fromkeys(disputed, False)
    project = Project(launch.repository_at(Path.cwd()) if file else Repository.discover(Path.cwd()))
    ledger = Ledger.find(run) if run or not file else next(commands.reviewing(project, file, outline), None)
    is_same = ledger is not None and (not outline or commands.is_latest(ledger, outline))
    if file and outline and (fresh or not ledger):
        if agreements:
            raise BadInput(
                "bad_usage", "A new review has no findings yet.", fix=f"towpath plan review {file}"
            )
        if ledger and is_same and not why:
            commands.going_on(ledger, "", {})  # Starting afresh is no way round an answer.
        request = launch.Request(
            f"Review the plan in {file.name}",
            unattended=how["unattended"],
            overrides=given({"usd": how["usd"], "parallel": how["parallel"]}),
            kind="plan_review",
            subject=str(file.resolve()),
        )
        opening = commands.opening(project.repo, request.subject, outline, design, why)
        return driving.begin(project, request, None, wait=how["wait"], detach=how["detach"], opening=opening)
    assert ledger
    if not is_same or design not in (None, commands.current(ledger.state).latest.design.override):
        flag = f" --design {design}" * bool(design)
        fix = f"`towpath plan revise {file or 'FILE'}{flag} --run {ledger.id}`; or start anew, with --fresh."
        raise Refused("plan_changed", f"Run {ledger.id} reviewed another version of this plan.", fix=fix)
    with ledger.commanding():
        ledger.record(*commands.going_on(ledger, why, agreements))
    return _go_on(ledger, how)


@click.command()
@click.argument("file", type=Path, required=False)
@click.option(
    "--draft", is_flag=True, help="Have an agent draft the changes that you chose, in place of FILE."
)
@click.option("--applies", multiple=True, metavar="ID", help="It makes this change, though in another part.")
@click.option("--drop", multiple=True, metavar="ID", help="It drops this accepted obligation.")
@click.option("--dry-run", is_flag=True, help="Only say what would run again, and at about what cost.")
@review_options
def revise(
    file: Path | None,
    draft: bool,
    applies: tuple[str, ...],
    drop: tuple[str, ...],
    dry_run: bool,
    design: Depth | None,
    why: str,
    run: str | None,
    **how: Any,
) -> int:
    """Go on with a new version of the plan, running again only what it changes."""
    if draft == bool(file) or (draft and (applies or drop or dry_run or design or why)):
        raise BadInput("bad_usage", "Give either FILE, or --draft alone.", fix="towpath plan revise FILE")
    outline, project = file and Outline.read(file), Project.here()
    ledger = (file and not run and next(commands.reviewing(project, file), None)) or Ledger.find(run)
    with ledger.commanding() as state:
        under_way = commands.current(state)
        if file and outline:
            made = {matter.item.id for matter in commands.named(state, applies, "owed")}
            dropped = {matter.item.id for matter in commands.named(state, drop, "obligation", "applied")}
            commit = commands.commit_for(ledger)
            revision = Revision(ledger, under_way, outline, commit, made, dropped, design)
            events = commands.revising(revision, str(file.resolve()), why.strip())
        else:
            events = commands.drafting(ledger)
        forecast = Forecast(state, events[0]) if isinstance(events[0], PlanSubmitted) else None
        ledger.record(*([] if dry_run else events))
    if forecast and dry_run:
        show(lambda: {"run": ledger.id, "dry_run": True, **forecast.data}, forecast.lines)
        return 0
    for line in forecast.lines() if forecast else ():
        progress(line)
    return _go_on(ledger, how)


def _go_on(ledger: Ledger, how: dict[str, Any]) -> int:
    """A driver that is up has been woken."""
    if ledger.is_driven:
        driving.show_summary(ledger)
        return 0
    status: int = click.get_current_context().invoke(driving.resume, run=ledger.id, **how)
    return status
