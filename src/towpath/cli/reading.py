"""The commands that only read."""

import time
from typing import Any

import click
from msgspec import to_builtins

from towpath.cli.output import json_option, printable, run_option, show, wants_json
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.model.errors import TowpathError
from towpath.model.events import CheckEnded, RunEvent, TurnEnded
from towpath.views import columns, indented, one_line
from towpath.views.summary import headline, summary, summary_data

FOLLOW_SECONDS = 0.25


@click.command()
@click.argument("run", required=False)
@json_option
def status(run: str | None) -> None:
    """Show where a run stands."""
    ledger = Ledger.find(run)
    state, run_state = ledger.state, ledger.run_state
    show(lambda: summary_data(state, run_state), lambda: summary(state, run_state))


@click.command()
@click.argument("run", required=False)
@click.option("--follow", "-f", is_flag=True, help="Keep telling it until the run stops.")
@json_option
def log(run: str | None, follow: bool) -> None:
    """Tell the story of a run."""
    ledger = Ledger.find(run)
    journal, told = ledger.open_journal(), []
    while True:
        is_live = follow and ledger.is_driven
        unread = journal.unread()
        ledger.refresh()
        if wants_json():
            told += [event_data(ledger, event, at) for event, at in unread]
        elif lines := [line for event, at in unread for line in _event_lines(ledger, event, at)]:
            click.echo(printable("\n".join(lines)))
        if not is_live:
            break
        time.sleep(FOLLOW_SECONDS)
    show(lambda: {"run": ledger.id, "events": told}, lambda: [headline(ledger.state, ledger.run_state)])


def _event_lines(ledger: Ledger, event: RunEvent, at: float) -> list[str]:
    from towpath.views.story import line_for

    line = line_for(event, at, ledger.state)
    files = (f"         {name}: {path}" for name, path in _files(ledger, event).items())
    return [line, *files] if line else []


def event_data(ledger: Ledger, event: RunEvent, at: float) -> dict[str, Any]:
    data: dict[str, Any] = {"at": at, **to_builtins(event), **_files(ledger, event)}
    for secret in ("notices", "guards"):  # A notifier's URL is a password, and sealed text is spelt out.
        for config in (project := data.get("config", {}), *project.get("repositories", {}).values()):
            config.pop(secret, None)
    return data


def _files(ledger: Ledger, event: RunEvent) -> dict[str, str]:
    """What there is to read of a turn or a failed check, unless `gc` has taken it."""
    blobs = {}
    if isinstance(event, TurnEnded):
        blobs["transcript"] = event.transcript
    elif isinstance(event, CheckEnded) and event.receipt.status:
        blobs["output"] = event.receipt.output
    paths = {name: ledger.project.blobs.path(blob) for name, blob in blobs.items()}
    return {name: str(path) for name, path in paths.items() if path.exists()}


@click.command()
@click.argument("run", required=False)
@json_option
def cost(run: str | None) -> None:
    """Show what a run spent, by phase, task, role and model."""
    from towpath.views.costs import cost_data, cost_lines

    state = Ledger.find(run).state
    show(lambda: cost_data(state), lambda: cost_lines(state))


@click.command()
@click.argument("subject", metavar="[TASK|RUN]", required=False)
@run_option
@json_option
def why(subject: str | None, run: str | None) -> None:
    """Say what holds a run or a task, and what would clear it."""
    from towpath.engine.steering import task_named
    from towpath.views.why import run_holds, task_holds

    ledger = Ledger.find(run)
    if subject in ledger.project.runs:
        ledger, subject = Ledger(ledger.project, subject), None
    state, run_state = ledger.state, ledger.run_state
    holds = list(
        task_holds(state, run_state, task_named(state, subject)) if subject else run_holds(state, run_state)
    )
    lines = [f"{subject}: {state.standings()[subject][0]}" if subject else headline(state, run_state)]
    for hold in holds:
        lines += [f"- {one_line(hold.cause, 2000)}", *indented(hold.detail, 6), *indented(hold.fix or "")]
    show(
        lambda: {"run": state.id, "state": run_state, "task": subject, "holds": to_builtins(holds)},
        lambda: lines if holds else [*lines, "Nothing holds it."],
    )


@click.command()
@json_option
def runs() -> None:
    """List this repository's runs, newest first."""
    project = Project.here()
    listed = [_run_data(project, run) for run in reversed(project.runs)]
    rows = [[str(cell) for cell in run.values()] for run in listed]
    heading = ["run", "state", "started", "landed", "tasks", "spent", "goal"]
    show(lambda: {"runs": listed}, lambda: columns([heading, *rows]) if rows else ["No run yet."])


def _run_data(project: Project, run: str) -> dict[str, Any]:
    try:
        ledger = Ledger(project, run)
    except TowpathError as error:
        blank = dict.fromkeys(("started", "landed", "tasks", "spent"), "")
        return {"run": run, "state": "unreadable", **blank, "goal": error.problem.message}
    state = ledger.state
    return {
        "run": run,
        "state": ledger.run_state,
        "started": time.strftime("%Y-%m-%d %H:%M", time.localtime(state.started_at)),
        "landed": sum(len(line.landed) for line in state.lines),
        "tasks": len(state.tasks),
        "spent": str(state.accounts.spent),
        "goal": one_line(state.started.goal, 60),
    }
