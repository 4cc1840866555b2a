"""Another run's receipt for the base serves: a green one for hours, a red one until something changes."""

import os
import time
from pathlib import Path

from towpath.engine.checks import Check, results_of, run_check
from towpath.engine.run import Run
from towpath.model import digest
from towpath.model.events import BaseChecked, CheckEnded
from towpath.model.evidence import Receipt
from towpath.phases.judge.verdict import Verdict, judge

GREEN_SECONDS, RED_SECONDS = 6 * 3600, 600
DOCTOR = "doctor"
"""The id of the doctor's run, which takes nothing on trust. The next run reuses what it found."""
OF_THE_MOMENT = (b"_", b"OLDPWD", b"PWD")


async def remembered(run: Run, check: Check) -> Verdict:
    key, machine = check.key(run), _machine(run)
    is_new = key not in run.state.checks
    if is_new and (receipt := _still_true(run, key, machine)):
        run.record(CheckEnded(receipt))
        if not _is_green(receipt):
            run.note(f"Nothing has changed since {check.name} failed here, so it was not run again.")
    else:
        receipt = (await run_check(run, check)).receipt
        if is_new:
            run.project.record(BaseChecked(receipt, machine))
    return judge(check.name, receipt, results_of(run, receipt))


def _still_true(run: Run, key: str, machine: str) -> Receipt | None:
    """With services, never: the checks are how we learn that they are up."""
    known = run.project.base_check(key)
    if known is None or run.id == DOCTOR or "services" in run.config.commands:
        return None
    event, at = known
    receipt, age = event.receipt, time.time() - at
    if _is_green(receipt):
        holds = 0 <= age < GREEN_SECONDS
    else:
        is_resumed = run.state.failures or run.state.decisions
        holds = 0 <= age < RED_SECONDS and event.machine == machine and not is_resumed
    is_kept = all(run.blobs.path(blob).exists() for blob in (receipt.output, receipt.results) if blob)
    return receipt if holds and is_kept else None


def _is_green(receipt: Receipt) -> bool:
    return receipt.status == 0 and not receipt.incomplete


def _machine(run: Run) -> str:
    """Changes when the owner installs a program or a package, adds a file, or sets a variable."""
    folders = [Path(entry) for entry in os.get_exec_path()]
    sites = [site for folder in folders for site in folder.parent.glob("lib/python*/site-packages")]
    times = [
        path.stat().st_mtime_ns for path in (run.repo.root, *folders, *sites) if os.access(path, os.R_OK)
    ]
    variables = sorted(item for item in os.environb.items() if item[0] not in OF_THE_MOMENT)
    return digest(times, variables, run.limits.check_seconds)
