"""Checks that cost money. They are no part of `commands`, so no proof, mutant or rerun ever starts one."""

from itertools import count

from towpath.engine.run import Run
from towpath.model import digest
from towpath.model.config import shell_text
from towpath.model.discussion import HOLD
from towpath.model.errors import Failed
from towpath.model.evidence import Receipt
from towpath.model.paid import PAID, Quote
from towpath.phases.gates import boundary
from towpath.phases.judge.verdict import some
from towpath.phases.paid.consent import concerns, is_agreed
from towpath.phases.paid.payment import begin, hold, outcome, receipt_of, set_aside
from towpath.phases.paid.pricing import dollars, itemised, quote_on


async def quote(run: Run) -> None:
    """At the start. A program's later milestones have quotes of their own."""
    accounts, started = run.state.accounts, run.state.started
    for name in accounts.held.keys() - run.config.paid.keys() - {HOLD}:
        set_aside(run, name, 0)
    if started.kind != "build" or started.under_review:
        for name in run.config.paid:
            run.note(f"The paid check {name} is no part of this kind of run.")
    elif not run.state.program.ended:
        await reserve(run, "")


async def reserve(run: Run, scope: str) -> None:
    """Before the plan: price each on the code as it is, and keep that much from the turns."""
    scope = _round(run, scope)
    for name in run.config.paid:
        first = await _first_quote(run, name, scope)
        if first and f"{_series(name, scope)}0" not in run.state.accounts.started:
            hold(run, name, first)


async def pay(run: Run, scope: str = "") -> None:
    """Run each once, on the finished work. `scope` names a milestone."""
    work = [entry for entry in run.state.entries if entry.kind not in ("merge", "stamp", "archive")]
    scope = _round(run, scope)
    for name in run.config.paid if run.state.started.kind == "build" else ():
        if work and (first := await _first_quote(run, name, scope)):
            await _pay(run, name, work[-1].commit, first, scope)
        set_aside(run, name, 0)


def _round(run: Run, scope: str) -> str:
    """The first milestone's quote is the run's, which was made before the lane was known."""
    return "" if scope == next(iter(run.state.program.stages), "") else scope


async def _first_quote(run: Run, name: str, scope: str) -> Quote | None:
    """None if the owner would go without the check."""
    base = boundary(run, scope) if scope else run.state.started.base
    first = await quote_on(run, name, base)
    if first.usd is not None:
        run.note(f"The paid check {name} is quoted at {dollars(first.usd)}. {some(itemised(first))}.")
    if await is_agreed(run, name, base, first, list(concerns(run.config.paid[name], first, first)), scope):
        return first
    run.note(f"The paid check {name} is not run, as you decided.")
    set_aside(run, name, 0)
    return None


async def _pay(run: Run, name: str, commit: str, first: Quote, scope: str) -> None:
    """Only the first payment can be made unasked."""
    check, started, tree = run.config.paid[name], run.state.accounts.started, run.repo.tree_of(commit)
    last: Receipt | None = None
    for key in (f"{_series(name, scope)}{number}" for number in count()):
        if key not in started:
            is_current = last and (last.tree, last.command) == (tree, shell_text(check.command))
            if last and is_current and _is_settled(run, name, last):
                return
            now = await quote_on(run, name, commit)
            why = list(concerns(check, now, first))
            if last:
                when = "on this work" if is_current else "before a change"
                why.append(f"It has run {when}, and {outcome(run, last)}.")
            occasion = f"{key}/{tree}" if last else scope
            if not await is_agreed(run, name, commit, now, why, occasion):
                run.note(f"The paid check {name} has not passed on {commit[:12]}; you decided to go on.")
                return
            begin(run, key, name, check.command, commit, now)
        last = await receipt_of(run, key)


def _is_settled(run: Run, name: str, receipt: Receipt) -> bool:
    """A failure ends the run once. After a resume, as after an interruption, the owner is asked."""
    said = f"The paid check {name} {outcome(run, receipt)}."
    if not receipt.status:
        run.note(said)
        return True
    failure = run.state.accounts.ended[receipt.key].report.failure
    is_news = run.state.accounts.started[receipt.key].generation == run.state.failures
    if is_news and not (failure and failure.kind == "stopped"):
        fix = f"Commit a fix to {run.state.started.branch} if one is needed, then `towpath resume {run.id}`."
        raise Failed("paid_check_fails", f"{said} Its output is in {run.blobs.path(receipt.output)}", fix=fix)
    return False


def _series(name: str, scope: str) -> str:
    return f"{PAID}/{digest(name)}/{digest(scope)}/"
