"""`towpath audit`."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import click
from msgspec import to_builtins
from msgspec.structs import asdict

from towpath import notices
from towpath.cli.driving import drive
from towpath.cli.options import budget_option
from towpath.cli.output import json_option, show
from towpath.engine import documents
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.model.audit import DOCUMENT, AuditReport, Drift
from towpath.phases import launch
from towpath.phases.audit.register import drift_of
from towpath.views import one_line
from towpath.views.summary import summary, summary_data


@click.command()
@click.option("--list", "only_list", is_flag=True, help="Show the drift that is known, and audit nothing.")
@click.option("--on", metavar="RUN|REF", help="Audit that, and not the last commit.")
@budget_option("the audit")
@click.option("--unattended", is_flag=True, help="Queue each recommended fix without asking.")
@json_option
def audit(only_list: bool, on: str | None, usd: float | None, unattended: bool) -> int:
    """Hold the docs against the code, changing neither."""
    project, since = Project.here(), time.time()
    if only_list:
        drift = drift_of(project).values()
        show(lambda: _drift_data(drift), lambda: [one_line(str(each), 800) for each in drift] or ["None."])
        return 0
    limits = {"usd": usd} if usd else {}
    request = launch.Request("Audit the docs", on=on, unattended=unattended, overrides=limits, kind="audit")
    ledger = launch.start(project, request)
    with ledger.driving():
        drive(ledger, since)
    notices.post(ledger)
    stop, report = ledger.state.stop, documents.read(ledger, DOCUMENT, AuditReport)
    data = {"audit": report and to_builtins(asdict(report)), **_drift_data(drift_of(project).values())}
    data |= {"error": to_builtins(stop.problem)} if stop and stop.problem else {}
    show(lambda: summary_data(ledger.state, ledger.run_state) | data, lambda: _lines(ledger, report))
    return stop.exit_status if stop else 0


def _lines(ledger: Ledger, report: AuditReport | None) -> Iterator[str]:
    if report:
        yield f"{report} The evidence is in {documents.path_of(ledger, DOCUMENT)}"
        queued = (each for each in drift_of(ledger.project).values() if each.is_queued)
        yield from (f"Queued for the next plan: {one_line(str(each))}" for each in queued)
    elif ledger.run_state == "done":
        yield "The commit has no Markdown file to audit."
    yield from summary(ledger.state, ledger.run_state)


def _drift_data(drift: Iterable[Drift]) -> dict[str, Any]:
    return {"drift": [to_builtins(each) | {"standing": each.standing} for each in drift]}
