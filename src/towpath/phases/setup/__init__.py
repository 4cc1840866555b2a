"""Before anything is paid for, prove in a real workspace that install works and the checks can run."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from towpath.engine.checks import Check, base_receipt
from towpath.engine.run import Run, together
from towpath.model.events import BaseProved, FlakesSeen
from towpath.phases import paid
from towpath.phases.judge.verdict import Verdict
from towpath.phases.setup.cache import remembered
from towpath.phases.setup.diagnosis import refusal_for
from towpath.phases.setup.excuses import excused
from towpath.phases.setup.needs import check_agents, require_git
from towpath.phases.setup.services import Services, shares_a_database


async def set_up(run: Run) -> None:
    require_git()
    check_agents(run.state)
    for line in run.lines:
        await _prove_base(line)
    await paid.quote(run)


async def try_base(run: Run) -> list[Verdict]:
    services = await _serve(run)
    return await together(*(_on_base(run, check, services) for check in _base_checks(run)))


async def _prove_base(run: Run) -> None:
    if _is_proved(run, checks := _base_checks(run)):
        services = await _serve(run)
        await together(*(_await_restart(run, check, services) for check in checks))
        return
    verdicts = await try_base(run)
    for verdict in verdicts:
        if refusal := refusal_for(run, verdict):
            raise refusal
    failing = await excused(run, verdicts)
    run.record(BaseProved({verdict.name: verdict.receipt.key for verdict in verdicts}, tuple(failing)))


async def _serve(run: Run) -> Services:
    services = await Services.start(run)
    if shares_a_database(run):
        run.slots.size = 1
        run.note(
            "Checks run one at a time, as they seem to share a database. Use $TOWPATH_SLOT to part them."
        )
    return services


def _base_checks(run: Run) -> list[Check]:
    base, install = run.state.started.base, run.config.commands.get("install")
    if run.repo.tree_of(base) == run.repo.empty_tree:
        run.note("The project is empty, so the first task has to prove its commands.")
        return []
    commands = run.config.checks or ({"install": "true"} if install else {})
    return [Check(name, command, base, install) for name, command in commands.items()]


def _is_proved(run: Run, checks: list[Check]) -> bool:
    """By an earlier driver, with these very commands."""
    base, known = run.state.base, run.state.checks
    if base is None or base.receipts.keys() != {check.name for check in checks}:
        return False
    return all(
        check.key(run) in known and not known[base.receipts[check.name]].receipt.incomplete
        for check in checks
    )


async def _on_base(run: Run, check: Check, services: Services) -> Verdict:
    """A failure counts once it has come twice."""
    tries = (replace(check, sample=sample) for sample in count())
    first = await _once_served(run, tries, services)
    if first.passed or first.receipt.incomplete:
        return first
    second = await remembered(run, next(tries))
    if flaky := set(first.failures) ^ set(second.failures):
        run.record(FlakesSeen(tuple(sorted(flaky))))
    return second if second.receipt.incomplete else second.only(set(first.failures))


async def _await_restart(run: Run, check: Check, services: Services) -> None:
    """Services in the foreground ended with the last driver, and no task may be blamed for their start."""
    proved = base_receipt(run, check.name)
    if services.may_be_starting and proved and proved.status == 0:
        unused_samples = count(-len(run.state.checks), -1)
        await _once_served(run, (replace(check, sample=sample) for sample in unused_samples), services)


async def _once_served(run: Run, tries: Iterator[Check], services: Services) -> Verdict:
    """The first verdict that cannot be put down to services that are still starting."""
    while True:
        was_starting, verdict = services.may_be_starting, await remembered(run, next(tries))
        if verdict.passed or verdict.receipt.incomplete or not was_starting:
            return verdict
        await services.give_time()
