"""The commands that show why a branch can be trusted."""

import time
from pathlib import Path
from typing import Any, Literal

import click
from msgspec import to_builtins

from towpath.cli.driving import conclude, drive
from towpath.cli.options import budget_option
from towpath.cli.output import json_option, printable, progress, show
from towpath.engine.project import Project
from towpath.model.errors import BadInput
from towpath.model.plan_review import ALONE
from towpath.phases import outside
from towpath.phases.receipts.coverage import cover
from towpath.phases.receipts.reckoning import Reckoning
from towpath.phases.receipts.rerun import rerun
from towpath.phases.receipts.source import Source
from towpath.views.coverage import coverage_data, coverage_lines
from towpath.views.plan_review import plan_review_lines
from towpath.views.report import report_of


@click.command()
@click.argument("run", required=False)
@click.option("--rerun", "afresh", is_flag=True, help="Also run every check again, on the branch's head.")
@click.option("--trust", is_flag=True, help="Let --rerun run a fetched record's own commands.")
@json_option
def verify(run: str | None, afresh: bool, trust: bool) -> int:
    """Check a run's receipts against its commits, and its plan review's record."""
    source = Source.find(Project.here(), run)
    ledger = source.ledger
    has_receipts = not ledger or ledger.state.started.kind != "plan_review"
    data, lines = (
        _verified(source, afresh, trust) if has_receipts else ({"run": source.dossier.run, "gaps": []}, [])
    )
    if ledger and (ledger.state.reviews or not has_receipts):
        from towpath.phases.plan_review.record import faults

        data["gaps"] += (found := faults(ledger))
        lines += [""] * has_receipts + [f"The plan review of run {ledger.id} is {'not ' * bool(found)}valid."]
        lines += [f"  {line}" for line in found or plan_review_lines(ledger.state)]
    for name, other in source.others.items():
        its_data, its_lines = _verified(other, afresh, trust)
        data.setdefault("repositories", {})[name] = its_data
        data["gaps"] += [f"In {name}: {gap}" for gap in its_data["gaps"]]
        lines += ["", f"In {name}:", *its_lines]
    show(lambda: data | {"verified": not data["gaps"]}, lambda: lines)
    return 1 if data["gaps"] else 0


def _verified(source: Source, afresh: bool, trust: bool) -> tuple[dict[str, Any], list[str]]:
    reckoning = Reckoning(source)
    dossier, coverage = reckoning.dossier, cover(reckoning)
    again = rerun(reckoning, coverage.head, progress, trust=trust) if afresh and coverage.head else None
    return coverage_data(dossier, coverage, again), coverage_lines(dossier, coverage, again)


@click.command()
@click.argument("run", required=False)
@click.option("--output", type=Path, metavar="FILE", help="Write the Markdown there.")
@click.option("--html", type=Path, metavar="FILE", help="Write one self-contained page there.")
@json_option
def report(run: str | None, output: Path | None, html: Path | None) -> None:
    """Write a run's evidence as Markdown, or as one HTML page."""
    from towpath.views.report.render import as_markdown, as_page

    source = Source.find(Project.here(), run)
    view = report_of(source.dossier, cover(Reckoning(source)))
    others = {name: report_of(its.dossier, cover(Reckoning(its))) for name, its in source.others.items()}
    parts = (f"\n\n---\n\n**In `{name}`**\n\n{as_markdown(its)}" for name, its in others.items())
    record = source.ledger and source.ledger.state.documents.get(ALONE)  # Such a run has nothing else.
    whole = source.project.blobs.text(record.text) if record else as_markdown(view) + "".join(parts)
    markdown = printable(whole)
    written = [path for path in (output, html) if path]
    if output:
        _write(output, markdown)
    if html:
        _write(html, printable(as_page(view)))
        for name, its in others.items():
            written.append(html.with_stem(f"{html.stem}-{name}"))
            _write(written[-1], printable(as_page(its)))
    show(
        lambda: (
            {"run": view.run, "markdown": markdown, "report": to_builtins(view)}
            | ({"repositories": to_builtins(others)} if others else {})
        ),
        lambda: [f"Wrote {path}" for path in written] or [markdown],
    )


@click.command()
@click.argument("work", metavar="A..B")
@click.option("--goal", default="", help="What it should do. The reviewer also reads its commit messages.")
@click.option("--verify", "command", metavar="CMD", help="A command that must fail without the work.")
@click.option("--depth", type=click.Choice(["none", "full", "deep"]), default="full", show_default=True)
@budget_option("the review")
@json_option
def review(
    work: str, goal: str, command: str | None, depth: Literal["none", "full", "deep"], usd: float | None
) -> int:
    """Prove and review work that was done elsewhere, changing nothing.

    What B adds to its merge base with A is judged. A lone ref is judged against the current branch.
    """
    submission = outside.Submission(work, goal.strip(), command, depth, {"usd": usd} if usd else {})
    since = time.time()
    ledger = outside.start(Project.here(), submission)
    with ledger.driving():
        drive(ledger, since)
    return conclude(ledger)


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(f"{text}\n", encoding="utf-8")
    except OSError as error:
        fix = "Name a file in a folder that exists, and that you may write to."
        raise BadInput("bad_output", f"{path} cannot be written: {error.strerror}.", fix=fix) from error
