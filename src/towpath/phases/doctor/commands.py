"""The project's commands, tried by a run's own set-up, in a run that is on no list and takes no turn."""

import asyncio
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from towpath.engine.driver import Driver
from towpath.engine.ledger import DECODER, Ledger
from towpath.engine.project import Project
from towpath.engine.run import Run
from towpath.evidence.errors import first_error
from towpath.journal import Journal
from towpath.model.config import shell_text
from towpath.model.errors import Refused, TowpathError
from towpath.model.events import RunStarted
from towpath.phases.conduct import open_run
from towpath.phases.doctor.rows import Caution, Row
from towpath.phases.judge.verdict import Verdict
from towpath.phases.paid.consent import concerns
from towpath.phases.paid.pricing import dollars, quote_on
from towpath.phases.setup import try_base
from towpath.phases.setup.cache import DOCTOR
from towpath.phases.setup.diagnosis import refusal_for
from towpath.views import counted
from towpath.workspaces.disk import remove


def command_rows(project: Project, started: RunStarted) -> list[Row]:
    rows: list[Row] = []

    async def examine(run: Run) -> None:
        for line in run.lines:
            rows.extend([_row(line, verdict) for verdict in await try_base(line)])
        if not rows:
            message = "There is no check to run, so only a task's verify and its review would judge it."
            rows.append(Row.warned("commands", Caution("no_checks", message, fix="towpath init")))
        rows.extend([await _paid_row(run, name) for name in run.config.paid])

    with _unlisted(project, replace(started, run=DOCTOR)) as ledger:
        stop = asyncio.run(Driver(open_run(ledger), examine, wait=False).drive())
    if stop.state == "interrupted":
        raise KeyboardInterrupt
    if problem := stop.problem:
        rows.append(Row.failed("commands", Refused(problem.code, problem.message, fix=problem.fix)))
    return rows


@contextmanager
def _unlisted(project: Project, started: RunStarted) -> Iterator[Ledger]:
    """One doctor at a time. The jobs of one that was killed are ended by the next."""
    project.journal.unread()
    directory = project.run_directory(started.run)
    with (project.directory / "doctor.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for path in (directory / "wake", *directory.glob("journal.db*")):
            remove(path)
        directory.mkdir(parents=True, exist_ok=True)
        os.mkfifo(directory / "wake", 0o600)
        Journal(directory / "journal.db", DECODER).append([started])
        ledger = Ledger(project, started.run)
        asyncio.run(open_run(ledger).runner.sweep(lambda _: False))
        yield ledger
        remove(directory)


def _row(run: Run, verdict: Verdict) -> Row:
    name, receipt = f"command:{run.state.keyed(verdict.name)}", verdict.receipt
    if refusal := refusal_for(run, verdict):
        return Row.failed(name, refusal)
    if verdict.passed:
        tests = f", {counted(verdict.ran, 'test')}" * bool(verdict.ran)
        return Row(name, "pass", f"{shell_text(receipt.command)} ({receipt.seconds:.1f} s{tests})")
    cause = (
        ""
        if verdict.is_per_test
        else f": {first_error(run.blobs.text(receipt.output)) or 'it printed nothing'}"
    )
    message = f"Before any change, {verdict.name} {verdict.why}{cause}"
    return Row.warned(name, Caution("base_red", message, fix=shell_text(receipt.command)))


async def _paid_row(run: Run, name: str) -> Row:
    try:
        quote = await quote_on(run, name, run.state.started.base)
    except TowpathError as error:
        return Row.failed(f"paid:{name}", error)
    why = list(concerns(run.config.paid[name], quote, quote))
    if (quote.usd or 0) > run.limits.usd:
        why.append(
            f"Its quote of {dollars(quote.usd or 0)} is over the ceiling of {dollars(run.limits.usd)}."
        )
    if why:
        fix = f"Change [paid.{name}] or [limits] in towpath.toml, or a run will wait for you."
        return Row.warned(f"paid:{name}", Caution("paid_check_waits", " ".join(why), fix=fix))
    return Row(f"paid:{name}", "pass", f"quoted at {dollars(quote.usd or 0)}, and not run")
