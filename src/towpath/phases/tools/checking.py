"""Run a declared check on the caller's files as they are. It is a check like any other, with a receipt."""

import asyncio

from towpath.model import Written
from towpath.model.errors import BadInput
from towpath.model.evidence import Patch
from towpath.model.jobs import ToolAnswer
from towpath.phases.judge.change import Change
from towpath.phases.judge.suite import Suite
from towpath.phases.tools.kit import Call, Caller

PATIENCE_SECONDS = 5


class CheckRequest(Written, frozen=True):
    name: str


def suite_for(caller: Caller, commit: str) -> Suite:
    run = caller.run
    progress = run.state.tasks.get(caller.job.task or "")
    if not (progress and progress.attempt):
        return Suite.after(run, run.state.landed)
    change = Change(run, progress.task, Patch(progress.attempt.start.base, commit))
    return Suite.after(run, run.state.landed, change)


def names_for(caller: Caller) -> str:
    return ", ".join(suite_for(caller, caller.job.commit).names)


async def run_check(call: Call[CheckRequest]) -> ToolAnswer:
    name, suite, errands = call.given.name, suite_for(call.by, call.commit), call.by.errands
    if name not in suite.names:
        raise BadInput(
            "no_check", f"No check is named {name!r:.80}.", fix=f"Choose from: {names_for(call.by)}."
        )
    key = f"check/{name}/{suite.run.repo.tree_of(call.commit)}"
    if key not in errands:
        for other, errand in list(errands.items()):
            if other.startswith(f"check/{name}/") and not errand.done():
                errand.cancel()  # Its files are gone, and it would keep a slot from these.
    if key not in errands or errands[key].cancelled():
        errands[key] = asyncio.create_task(_outcome(suite, name, call.commit))
    await asyncio.wait([errands[key]], timeout=PATIENCE_SECONDS)
    if errands[key].done() and not errands[key].cancelled():
        return errands[key].result()
    return {"state": "running", "next": "Call it again, with your files unchanged, for the outcome."}


async def _outcome(suite: Suite, name: str, commit: str) -> ToolAnswer:
    verdict = await suite.once(name, commit)
    state = "passed" if verdict.passed else "incomplete" if verdict.receipt.incomplete else "failed"
    return {"state": state, "why": verdict.why, "output": suite.transcript(verdict)}
