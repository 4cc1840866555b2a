"""The options that make a run a loop."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from towpath.cli.output import F
from towpath.engine.ledger import Ledger
from towpath.model.config import shell_text
from towpath.model.errors import BadInput
from towpath.model.loops import DeadlineMoved
from towpath.phases.launch import Request
from towpath.project.config import load_config
from towpath.project.globs import glob_fault
from towpath.project.until import read_until, seconds_in


def _checked_globs(_: click.Context, __: click.Parameter, globs: tuple[str, ...]) -> tuple[str, ...]:
    for glob in globs:
        if fault := glob_fault(glob):
            raise click.BadParameter(f"{glob!r:.120} {fault}.")
    return globs


deliverable_option = click.option(
    "--deliverable",
    "deliverables",
    metavar="GLOB",
    multiple=True,
    callback=_checked_globs,
    help="A spec, plan or script that is wanted for itself, and need not be built.",
)
for_option = click.option("--for", "span", metavar="TIME", help="A loop's time from now; 6h at first.")


def loop_options(command: F) -> F:
    until = click.option(
        "--until",
        metavar="CONDITION",
        multiple=True,
        help="Work in rounds until '$ COMMAND' passes or a judge finds 'A sentence.' true.",
    )
    return until(for_option(deliverable_option(command)))


def looped(
    request: Request, until: Sequence[str], span: str | None, deliverables: tuple[str, ...], root: Path
) -> Request:
    fix = "towpath run \"GOAL\" --until '$ COMMAND' --for 6h"
    if not until:
        if span is not None or deliverables:
            raise BadInput("bad_usage", "--for and --deliverable go with --until.", fix=fix)
        return request
    if request.plan or request.lane:
        raise BadInput("bad_usage", "A loop has no plan and no lane.", fix=fix)
    known = [shell_text(command) for command in load_config(root).checks.values()]
    return replace(request, kind="loop", until=read_until(until, span, known), deliverables=deliverables)


def new_deadline(ledger: Ledger, span: str | None) -> list[DeadlineMoved]:
    if span is None:
        return []
    if not ledger.state.started.until:
        message = f"Run {ledger.id} is not a loop, so it has no deadline."
        raise BadInput("bad_usage", message, fix=f"towpath resume {ledger.id}")
    return [DeadlineMoved(time.time() + seconds_in(span))]
