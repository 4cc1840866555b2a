"""The commands that show why a branch can be trusted."""

import time
from pathlib import Path
from typing import Literal

import click
from msgspec import to_builtins

from towpath.cli.driving import Dollars, conclude, drive
from towpath.cli.output import json_option, printable, progress, show
from towpath.engine.project import Project
from towpath.git import Repository
from towpath.model.errors import BadInput
from towpath.phases import outside
from towpath.phases.receipts.coverage import cover
from towpath.phases.receipts.reckoning import Reckoning
from towpath.phases.receipts.rerun import rerun
from towpath.phases.receipts.source import Source
from towpath.views.coverage import coverage_data, coverage_lines, gaps
from towpath.views.report import report_of


@click.command()
@click.argument("run", required=False)
@click.option("--rerun", "afresh", is_flag=True, help="Also run every check again, on the branch's head.")
@click.option("--trust", is_flag=True, help="Let --rerun run a fetched record's own commands.")
@json_option
def verify(run: str | None, afresh: bool, trust: bool) -> int:
    """Check a run's receipts against its commits."""
    reckoning = Reckoning(Source.find(_project(), run))
    dossier, coverage = reckoning.dossier, cover(reckoning)
    again = rerun(reckoning, coverage.head, progress, trust=trust) if afresh and coverage.head else None
    show(lambda: coverage_data(dossier, coverage, again), lambda: coverage_lines(dossier, coverage, again))
    return 1 if gaps(coverage, again) else 0


@click.command()
@click.argument("run", required=False)
@click.option("--output", type=Path, metavar="FILE", help="Write the Markdown there.")
@click.option("--html", type=Path, metavar="FILE", help="Write one self-contained page there.")
@json_option
def report(run: str | None, output: Path | None, html: Path | None) -> None:
    """Write a run's evidence as Markdown, or as one HTML page."""
    from towpath.views.report.render import as_markdown, as_page

    source = Source.find(_project(), run)
    view = report_of(source.dossier, cover(Reckoning(source)))
    markdown, written = printable(as_markdown(view)), [path for path in (output, html) if path]
    if output:
        _write(output, markdown)
    if html:
        _write(html, printable(as_page(view)))
    show(
        lambda: {"run": view.run, "markdown": markdown, "report": to_builtins(view)},
        lambda: [f"Wrote {path}" for path in written] or [markdown],
    )


@click.command()
@click.argument("work", metavar="A..B")
@click.option("--goal", default="", help="What it should do. The reviewer also reads its commit messages.")
@click.option("--verify", "command", metavar="CMD", help="A command that must fail without the work.")
@click.option("--depth", type=click.Choice(["none", "full", "deep"]), default="full", show_default=True)
@click.option("--budget", "usd", type=Dollars(), help="The ceiling for the review, in dollars.")
@json_option
def review(
    work: str, goal: str, command: str | None, depth: Literal["none", "full", "deep"], usd: float | None
) -> int:
    """Prove and review work that was done elsewhere, changing nothing.

    What B adds to its merge base with A is judged. A lone ref is judged against the current branch.
    """
    submission = outside.Submission(work, goal.strip(), command, depth, {"usd": usd} if usd else {})
    since = time.time()
    ledger = outside.start(_project(), submission)
    with ledger.driving():
        drive(ledger, since)
    return conclude(ledger)


def _project() -> Project:
    return Project(Repository.discover(Path.cwd()))


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(f"{text}\n", encoding="utf-8")
    except OSError as error:
        fix = "Name a file in a folder that exists, and that you may write to."
        raise BadInput("bad_output", f"{path} cannot be written: {error.strerror}.", fix=fix) from error
