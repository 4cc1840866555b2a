"""Before anything is paid for, prove in a real workspace that install works and the checks can run."""

import asyncio
import os
import re
import time
from pathlib import Path

from towpath.agents import check_agent
from towpath.engine.checks import Check, results_of, run_check
from towpath.engine.decisions import decide
from towpath.engine.driver import give_up
from towpath.engine.run import Run, together
from towpath.evidence.errors import first_error
from towpath.evidence.hollow import import_failure
from towpath.model import digest
from towpath.model.config import shell_text
from towpath.model.decisions import Decision
from towpath.model.errors import Refused
from towpath.model.events import BaseChecked, BaseProved, CheckEnded, FlakesSeen
from towpath.phases.diagnosis import refusal_for, uses
from towpath.phases.judge.verdict import Verdict, judge, some
from towpath.process import Process
from towpath.runners.services import start_services

GREEN_SECONDS, RED_SECONDS = 6 * 3600, 600
SERVICES_SECONDS, SERVICES_PATIENCE = 2, 120
"""How long to wait for the services command to return, at first and after the checks failed without it."""
DATABASE = re.compile(r"(postgres\w*|mysql|mongodb|redis)://|DATABASE_URL|PGHOST|DB_HOST")


async def set_up(run: Run) -> None:
    config = run.config
    in_use = {config.agent_for(role) for role in ("coder", "reviewer", *config.roles)}
    for name in in_use.union(config.review.panel):
        check_agent(name, config.agents[name], os.environ)
    services = await _services(run)
    if _shares_a_database(run):
        run.slots.size = 1
        run.note(
            "Checks run one at a time, as they seem to share a database. Use $TOWPATH_SLOT to part them."
        )

    commands = config.checks or ({"install": "true"} if "install" in config.commands else {})
    install = config.commands.get("install")
    base = run.state.started.base
    if run.repo.tree_of(base) == run.repo.empty_tree:
        commands = {}
        run.note("The project is empty, so the first task has to prove its commands.")
    elif "test" not in commands:
        run.note(
            "There is no test command, so nothing but verify, the other checks and review judges a task."
        )
    checks = [Check(name, command, base, install) for name, command in commands.items()]
    if run.state.base and _proved(run, checks):
        return
    verdicts = await together(*(_on_base(run, check, services) for check in checks))
    for verdict in verdicts:
        if refusal := refusal_for(run, verdict):
            raise refusal
    failing = await _excused(run, verdicts)
    run.record(BaseProved({verdict.name: verdict.receipt.key for verdict in verdicts}, tuple(failing)))


def _proved(run: Run, checks: list[Check]) -> bool:
    return bool(
        run.state.base and run.state.base.receipts.keys() == {check.name for check in checks}
    ) and all(
        (known := run.state.checks.get(check.key(run))) and not known.receipt.incomplete for check in checks
    )


async def _on_base(run: Run, check: Check, services: Process | None) -> Verdict:
    first = await _remembered(run, check)
    if first.passed or (first.receipt.incomplete and not services):
        return first
    was_starting = services is not None and services.alive
    if services:
        await _await_services(run, services, SERVICES_PATIENCE)
    second = await _remembered(run, Check(check.name, check.command, check.commit, check.install, sample=1))
    if was_starting:
        return second
    if flaky := set(first.failures) ^ set(second.failures):
        run.record(FlakesSeen(tuple(sorted(flaky))))
    return second.only(set(first.failures))


async def _remembered(run: Run, check: Check) -> Verdict:
    """Another run's receipt serves: a green one for hours, a red one until something changes."""
    key, machine = check.key(run), _machine(run)
    if key not in run.state.checks and (known := run.project.base_check(key)):
        (event, at), is_first_try = known, not (run.state.failures or run.state.decisions)
        is_green = event.receipt.status == 0 and not event.receipt.incomplete
        holds = is_green or (
            is_first_try and event.machine == machine and "services" not in run.config.commands
        )
        kept = all(
            run.blobs.path(blob).exists() for blob in (event.receipt.output, event.receipt.results) if blob
        )
        if holds and kept and 0 <= time.time() - at < (GREEN_SECONDS if is_green else RED_SECONDS):
            run.record(CheckEnded(event.receipt))
            if not is_green:
                run.note(
                    f"Nothing has changed since {check.name} failed here. `towpath resume` tries it again."
                )
            return judge(check.name, event.receipt, results_of(run, event.receipt))
    is_new = key not in run.state.checks
    receipt = (await run_check(run, check)).receipt
    if is_new:
        run.project.record(BaseChecked(receipt, machine))
    return judge(check.name, receipt, results_of(run, receipt))


def _machine(run: Run) -> str:
    """Changes when the owner installs a program or a package, adds a file, or sets a variable."""
    folders = [Path(entry) for entry in os.get_exec_path()]
    sites = [site for folder in folders for site in folder.parent.glob("lib/python*/site-packages")]
    times = [
        path.stat().st_mtime_ns for path in (run.repo.root, *folders, *sites) if os.access(path, os.R_OK)
    ]
    variables = sorted(item for item in os.environb.items() if item[0] not in (b"_", b"OLDPWD", b"PWD"))
    return digest(times, variables, run.limits.check_seconds)


async def _excused(run: Run, verdicts: list[Verdict]) -> list[str]:
    """What already fails, and is not held against a task."""
    failing: list[str] = []
    unexplained = []
    for verdict in verdicts:
        if verdict.passed:
            if verdict.results and not verdict.ran:
                run.note("The project has no tests yet. Those that tasks add will be checks.")
        elif verdict.is_per_test and (
            (verdict.results and verdict.results.passed) or not _cannot_load(run, verdict)
        ):
            run.note(f"These tests already fail, and are not held against a task: {some(verdict.failures)}.")
            failing += verdict.failures
        else:
            unexplained.append(verdict)
    plan = run.state.started.plan
    verifies = {task.verify for task in plan.tasks} if plan else set()
    to_ask = [verdict for verdict in unexplained if shell_text(verdict.receipt.command) not in verifies]
    if to_ask and decide(run.ledger, _red_base(run, to_ask)).option != "a":
        await give_up(run)
    for verdict in unexplained:
        run.note(f"The check {verdict.name} already fails. It counts from the first task that makes it pass.")
    return failing + [verdict.name for verdict in unexplained]


def _cannot_load(run: Run, verdict: Verdict) -> bool:
    return import_failure(run.blobs.text(verdict.receipt.output))


def _red_base(run: Run, red: list[Verdict]) -> Decision:
    causes = {verdict.name: first_error(run.blobs.text(verdict.receipt.output)) for verdict in red}
    named = "; ".join(f"{name} ({cause or 'it printed nothing'})" for name, cause in causes.items())
    is_tests = "test" in causes
    return Decision(
        key=f"red-base/{digest([verdict.receipt.command for verdict in red])}",
        phase="setup",
        question=f"Before any change, this fails without saying which tests: {named}. Go on?",
        options={"a": "Go on; it counts only once a task makes it pass", "b": "Stop for good"},
        recommended=None if is_tests else "a",
        reason="If you mend it instead, `towpath resume` tries it again.",
        reserved="consent" if is_tests else None,
        document="\n".join(f"{verdict.name}: {run.blobs.path(verdict.receipt.output)}" for verdict in red),
    )


async def _services(run: Run) -> Process | None:
    if "services" not in run.config.commands:
        return None
    if not run.services:
        directory = run.ledger.directory / "services"
        run.services = await start_services(run.config.commands["services"], run.repo.root, directory)
        await _await_services(run, run.services, SERVICES_SECONDS)
    return run.services


async def _await_services(run: Run, services: Process, seconds: float) -> None:
    """One that stays in the foreground is taken to be serving."""
    try:
        ended = await asyncio.wait_for(services.wait(), seconds)
    except TimeoutError:
        return
    if ended.status:
        cause = first_error(services.stdout.read_text(errors="replace"))
        fix = f"Mend `services` in towpath.toml, then `towpath resume {run.id}`."
        raise Refused("services_failed", f"The services command exited with {ended.status}: {cause}", fix=fix)


def _shares_a_database(run: Run) -> bool:
    settings = run.config.workspace
    copies = (path for entry in settings.copy or () for path in run.repo.root.glob(entry) if path.is_file())
    small = (path.read_text(errors="replace") for path in copies if path.stat().st_size < 100_000)
    in_sight = "services" in run.config.commands or any(map(DATABASE.search, (*settings.env, *small)))
    return in_sight and not uses(run, "TOWPATH_SLOT")
