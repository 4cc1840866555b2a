"""A check: one command on one tree, run once, with a receipt."""

from dataclasses import dataclass
from functools import lru_cache

import msgspec

from towpath.engine.run import Run
from towpath.engine.siblings import siblings_for, trees_of
from towpath.evidence.results import Results
from towpath.journal import Blobs
from towpath.model import digest
from towpath.model.config import Command
from towpath.model.errors import Refused
from towpath.model.events import CheckEnded
from towpath.model.evidence import Receipt, Scope
from towpath.model.jobs import CheckJob
from towpath.model.repositories import Sibling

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

    def siblings(self, run: Run) -> tuple[Sibling, ...]:
        return siblings_for(run.ledger, self.commit, self.task)

    def key(self, run: Run) -> str:
        tree, environment = run.repo.tree_of(self.commit), _environment(run, self.siblings(run))
        return digest(tree, self.command, self.install, environment, self.sample, self.keep_files)


async def run_check(run: Run, check: Check) -> CheckEnded:
    if paid := run.config.paid_within(check.command):
        message = f"{check.name} would start the paid check {paid}, with no quote."
        raise Refused("paid_check_unquoted", message, fix="Give it a command that costs nothing.")
    key, siblings = check.key(run), check.siblings(run)
    async with run.locks[key]:
        known = run.state.checks.get(key)
        if known and not known.receipt.incomplete:
            return known
        async with run.slots.hold(check.urgency + run.priorities[check.task]):
            run.require_room()
            return await run.see_through(key, _attend(run, key, check, siblings))


def results_of(run: Run, receipt: Receipt) -> Results | None:
    return load_results(run.blobs, receipt.results) if receipt.results else None


@lru_cache(maxsize=32)
def load_results(blobs: Blobs, name: str) -> Results:
    return msgspec.msgpack.decode(blobs.read(name), type=Results)


def base_receipt(run: Run, name: str) -> Receipt | None:
    key = run.state.base.receipts.get(name) if run.state.base else None
    return run.state.checks[key].receipt if key else None


def _environment(run: Run, siblings: tuple[Sibling, ...]) -> str:
    own = run.runner.environment
    return digest(own, trees_of(run.ledger, siblings)) if siblings else own


async def _attend(run: Run, key: str, check: Check, siblings: tuple[Sibling, ...]) -> CheckEnded:
    on_base = base_receipt(run, check.name)
    seconds = max(run.limits.check_seconds, SLACK * on_base.seconds if on_base else 0)
    run.activity[key] = check.task, f"checking: {check.name}"
    output = await run.runner.check(
        CheckJob(
            key, check.commit, check.command, check.install, seconds, check.keep_files, siblings=siblings
        )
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
            environment=_environment(run, siblings),
            status=output.status,
            seconds=round(output.seconds, 3),
            output=output.output,
            results=output.results,
            incomplete=output.incomplete,
            beside=tuple(trees_of(run.ledger, siblings)),
        )
        run.record(ended := CheckEnded(receipt, check.task, output.tree))
    finally:
        run.runner.forget(key)
    return ended
