"""A whole run."""

import asyncio
import os
import pkgutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress

from towpath import notices, prompts
from towpath.engine.driver import Driver
from towpath.engine.ledger import Ledger
from towpath.engine.project import state_directory
from towpath.engine.run import Run
from towpath.model.errors import TowpathError
from towpath.model.events import Kind, RunStopped
from towpath.phases.build import branch
from towpath.phases.office import RunOffice
from towpath.phases.receipts.store import keep
from towpath.phases.repositories import add_lines
from towpath.phases.workers import spread
from towpath.process import stay_awake
from towpath.runners.host import HostRunner
from towpath.sandbox import Sandbox
from towpath.upkeep.upgrade import locks
from towpath.workspaces import Pool

Watching = Callable[[Run], AbstractContextManager[object]]


KINDS: dict[Kind, str] = {
    "loop": "loops.rounds:loop",
    "build": "lanes:deliver",
    "team": "team.lead:lead",
    "eval": "ratchet.trial:evaluate",
    "audit": "audit:audit_alone",
    "plan": "think.alone:plan_alone",
    "plan_review": "plan_review.course:review_alone",
}
"""What each kind of run plays. It loads on use."""


async def phases(run: Run) -> None:
    play = pkgutil.resolve_name(f"{__package__}.{KINDS[run.state.started.kind]}")
    if run.config.actions or run.state.errands:
        from towpath.phases import actions

        await actions.alongside(run, play)
    else:
        await play(run)


def conduct(ledger: Ledger, *, wait: bool = False, watching: Watching = nullcontext) -> None:
    """Drive it until it stops. The caller holds its lock."""
    locks.use()
    try:
        run = open_run(ledger)
    except TowpathError as error:
        ledger.record(RunStopped("failed", error.problem, error.exit_status))
        return
    with stay_awake(), watching(run):
        asyncio.run(notices.alongside(ledger, Driver(run, phases, wait=wait).drive()))
        _keep_receipts(run)
    if ledger.state.cancelled:
        for line in ledger.lines:
            branch.delete_if_empty(line)


def _keep_receipts(run: Run) -> None:
    """The run's outcome stands even if this fails, as it does on a full disk."""
    try:
        keep(run.ledger)
    except (TowpathError, OSError) as error:
        with suppress(TowpathError, OSError):
            run.note(f"The receipts were not stored in git; `towpath resume {run.id}` tries again. {error}")


def open_run(ledger: Ledger) -> Run:
    config, project = ledger.state.config, ledger.project
    sandbox = Sandbox.choose(config.sandbox, state_directory(), os.environ)
    pool = Pool(ledger.repo, project.workspaces)
    run = Run(ledger, HostRunner(ledger.directory, config, sandbox, pool, project.blobs))
    run.office = RunOffice(run)
    prompts.overrides.set(config.prompts)
    add_lines(run, sandbox)
    spread(run)
    if sandbox.unprotected:
        run.note(sandbox.unprotected)
    return run
