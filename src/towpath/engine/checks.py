"""A check: one command on one tree, run once, with a receipt."""

from dataclasses import dataclass
from functools import lru_cache

import msgspec

from towpath.engine.run import Run
from towpath.evidence.results import Results
from towpath.journal import Blobs
from towpath.model import digest
from towpath.model.config import Command
from towpath.model.events import CheckEnded
from towpath.model.evidence import Receipt, Scope
from towpath.model.jobs import CheckJob

SLACK = 3
"""A check may take this many times as long as it did on the base."""


@dataclass(frozen=True)
class Check:
    name: str
    command: Command
    commit: str
    install: Command | None
    scope: Scope = "full"
    sample: int = 0
    """For a deliberate repeat."""
    task: str | None = None
    urgency: float = 0
    keep_files: bool = False

    def key(self, run: Run) -> str:
        tree = run.repo.tree_of(self.commit)
        return digest(tree, self.command, self.install, run.runner.environment, self.sample, self.keep_files)


async def run_check(run: Run, check: Check) -> CheckEnded:
    key = check.key(run)
    async with run.locks[key]:
        known = run.state.checks.get(key)
        if known and not known.receipt.incomplete:
            return known
        async with run.slots.hold(check.urgency + run.priorities[check.task]):
            run.require_room()
            return await run.see_through(key, _attend(run, key, check))


def results_of(run: Run, receipt: Receipt) -> Results | None:
    return load_results(run.blobs, receipt.results) if receipt.results else None


@lru_cache(maxsize=32)
def load_results(blobs: Blobs, name: str) -> Results:
    return msgspec.msgpack.decode(blobs.read(name), type=Results)


def base_receipt(run: Run, name: str) -> Receipt | None:
    key = run.state.base.receipts.get(name) if run.state.base else None
    return run.state.checks[key].receipt if key else None


async def _attend(run: Run, key: str, check: Check) -> CheckEnded:
    on_base = base_receipt(run, check.name)
    seconds = max(run.limits.check_seconds, SLACK * on_base.seconds if on_base else 0)
    run.activity[key] = check.task, f"checking: {check.name}"
    output = await run.runner.check(
        CheckJob(key, check.commit, check.command, check.install, seconds, check.keep_files)
    )
    try:
        if output.status:
            run.require_room()
        receipt = Receipt(
            key=key,
            name=check.name,
            scope=check.scope,
            command=check.command,
            tree=run.repo.tree_of(check.commit),
            environment=run.runner.environment,
            status=output.status,
            seconds=round(output.seconds, 3),
            output=output.output,
            results=output.results,
            incomplete=output.incomplete,
        )
        run.record(ended := CheckEnded(receipt, check.task, output.tree))
    finally:
        run.runner.forget(key)
    return ended
