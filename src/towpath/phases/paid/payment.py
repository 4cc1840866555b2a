"""Money for a paid check: held, and then spent by a job that starts at most once."""

import asyncio
import re

import msgspec

from towpath.engine.budget import LEAST_SLICE, OutOfMoney
from towpath.engine.invocations import attend
from towpath.engine.run import Run
from towpath.model import encode
from towpath.model.config import Agent, Command, shell_text
from towpath.model.events import CheckEnded, TurnEnded, TurnStarted
from towpath.model.evidence import Receipt
from towpath.model.jobs import TurnJob
from towpath.model.paid import PAID, MoneyHeld, Quote
from towpath.phases.paid.pricing import dollars
from towpath.runners.site import argv_of

UNPRICED = Quote((), {})


def hold(run: Run, name: str, quote: Quote) -> float:
    """Gives what the check may spend: its quote, or all that is left if it has none."""
    accounts = run.state.accounts
    free = round(accounts.unreserved(run.limits.usd) + accounts.held.get(name, 0), 6)
    if (needed := LEAST_SLICE if quote.usd is None else quote.usd) > free:
        message = f"The run has {dollars(max(free, 0))} left, which is too little for the paid check {name}."
        if quote.prices:
            step, usd = max(quote.prices, key=lambda price: price[1])
            message += (
                f" It is quoted at {dollars(needed)}; its dearest step is {step.name}, at {dollars(usd)}."
            )
        enough = int(run.limits.usd - min(free, 0) + needed) + 1
        raise OutOfMoney("budget_reached", message, fix=f"towpath resume {run.id} --budget {enough}")
    set_aside(run, name, quote.usd or 0)
    return free if quote.usd is None else quote.usd


def set_aside(run: Run, name: str, usd: float) -> None:
    if run.state.accounts.held.get(name, 0) != usd:
        run.record(MoneyHeld(name, usd))


def begin(run: Run, key: str, name: str, command: Command, commit: str, quote: Quote) -> None:
    """It is charged its quote, unless it writes what it really cost over that."""
    usd = hold(run, name, quote)
    charge = "" if quote.usd is None else f"""echo '{{"usd": {usd}}}' > "$TOWPATH_USAGE"; """
    argv = ("/bin/sh", "-c", f'{charge}exec "$@" 2>&1', "sh", *argv_of(command))
    agent = Agent("command", argv, env=run.config.paid[name].env)
    job = TurnJob(
        key=key,
        role=PAID,
        agent=agent,
        prompt="",
        schema={},
        commit=commit,
        trusted=commit,
        branch="check",
        usd=usd,
        seconds=run.limits.check_seconds,
        thread=key,
        save_to=run.state.ref(key),
        commands=run.state.commands | {PAID: command},
    )
    run.require_room()
    run.record(
        TurnStarted(key, PAID, f"{PAID}:{name}", usd, run.blobs.put(encode(job)), None, run.state.failures)
    )


async def receipt_of(run: Run, key: str) -> Receipt:
    """Waits for its end, whichever driver began it."""
    if key not in run.state.accounts.ended:
        await asyncio.wait([attend(run, key)])
        run.turns.pop(key).result()
    if key not in run.state.checks:
        run.record(CheckEnded(_receipt(run, run.state.accounts.started[key], run.state.accounts.ended[key])))
    return run.state.checks[key].receipt


def _receipt(run: Run, started: TurnStarted, ended: TurnEnded) -> Receipt:
    job, failure = msgspec.msgpack.decode(run.blobs.read(started.job), type=TurnJob), ended.report.failure
    exited = failure and re.match(r"exit status (\d+)", failure.detail)
    incomplete = failure.detail or "was stopped" if failure and not exited else None
    if (spent := ended.report.usage.usd or 0) > started.usd:
        incomplete = f"spent {dollars(spent)}, where {dollars(started.usd)} was allowed"
    return Receipt(
        key=started.key,
        name=started.agent,
        scope="full",
        command=shell_text(job.commands[PAID]),
        tree=run.repo.tree_of(job.commit),
        environment=run.runner.environment,
        status=int(exited[1]) if exited else int(bool(incomplete)),
        seconds=round(ended.seconds, 3),
        output=ended.transcript,
        incomplete=incomplete,
    )


def outcome(run: Run, receipt: Receipt) -> str:
    usd = run.state.accounts.ended[receipt.key].report.usage.usd
    how = f"failed with exit status {receipt.status}" if receipt.status else "passed"
    how = f"is incomplete ({receipt.incomplete})" if receipt.incomplete else how
    return f"{how}, at {'an unknown cost' if usd is None else f'a cost of {dollars(usd)}'}"
