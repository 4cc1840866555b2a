"""One ceiling for the run. A turn reserves a slice of what is unreserved, and gives back what it leaves."""

import heapq

from towpath.engine.run import Run
from towpath.model.errors import Refused
from towpath.model.events import TurnExtended
from towpath.model.paid import PAID
from towpath.model.turns import Usage

LEAST_SLICE = 0.001
SPARE = 0.05
"""The share of what is unspent that no first slice takes, so that a busy run can afford a question."""


class OutOfMoney(Refused):
    """No further turn can be paid for. Work that needs none may still finish."""


async def next_slice(run: Run, role: str, agent: str, task: str | None) -> float:
    """Waits while live turns hold money that they may give back. Reserve it before awaiting anything."""
    accounts = run.state.accounts
    while True:
        if run.limits.tokens and _tokens(run) >= run.limits.tokens:
            message = f"The run has used {_tokens(run):,} tokens of its {run.limits.tokens:,}."
            fix = f"Raise `tokens` under [limits] in towpath.toml, then `towpath resume {run.id}`."
            raise OutOfMoney("token_ceiling", message, fix=fix)
        free = accounts.unreserved(run.limits.usd)
        least = max(LEAST_SLICE, accounts.cheapest.get((role, agent), 0))
        spare = SPARE * max(0, run.limits.usd - accounts.spent.usd)
        is_alone = all(turn.done() for turn in run.turns.values())
        if free >= least + (0 if is_alone else spare):
            # A slice that is smaller than one model call would be paid for again and again, for nothing.
            grown = min(free, 2 * accounts.outgrown.get((role, task), 0))
            return round(max(least, grown, (free - spare) * _share(run, role, task)), 6)
        if is_alone:
            raise _reached(run, role)
        await run.changed()


def may_go_on(run: Run, key: str, used: Usage) -> bool:
    """A turn that outgrows its slice takes another, while there is one."""
    accounts, turn = run.state.accounts, run.state.accounts.started[key]
    run.metered[key] = used
    if run.limits.tokens and _tokens(run) > run.limits.tokens:
        return False
    if turn.role == PAID:  # Its slice is the price that was agreed.
        return (used.usd or 0) <= turn.usd
    if (over := (used.usd or 0) - accounts.reserved[key]) > 0:
        spare = max(0, accounts.unreserved(run.limits.usd) - over)
        run.record(TurnExtended(key, (used.usd or 0) + spare * _share(run, turn.role, turn.task)))
    # More than all is reserved after an overshoot, or once the owner has lowered the ceiling.
    has_room = accounts.unreserved(run.limits.usd) >= 0
    return has_room or not used.usd or (used.usd < accounts.reserved[key] and _dollars(run) < run.limits.usd)


def _tokens(run: Run) -> int:
    return run.state.accounts.spent.tokens + sum(used.tokens for used in run.metered.values())


def _dollars(run: Run) -> float:
    return run.state.accounts.spent.usd + sum(used.usd or 0 for used in run.metered.values())


def _share(run: Run, role: str, task: str | None) -> float:
    """Its weight against the turns that could fill the other lanes."""
    tasks, accounts = run.state.tasks, run.state.accounts
    if run.state.started.kind == "team":  # Its work arrives while turns run.
        return 1 / run.lanes.size
    if task not in tasks:  # Voices and researchers work side by side.
        return 1 if role == "planner" else 1 / max(1, run.lanes.size - len(accounts.reserved))
    paid = {task} | {accounts.started[key].task for key in accounts.reserved}
    rivals = [
        p.task.estimate for p in tasks.values() if p.status in ("pending", "running") and p.id not in paid
    ]
    weight, others = tasks[task].task.estimate, max(0, run.lanes.size - len(accounts.reserved) - 1)
    if role != "coder":  # One patch may be heard by several voices at once.
        rivals += [weight] * others
    return weight / (weight + sum(heapq.nlargest(others, rivals)))


def _reached(run: Run, role: str) -> OutOfMoney:
    spent, ceiling = run.state.accounts.spent.usd, run.limits.usd
    held = sum(run.state.accounts.held.values())
    message = f"The run has spent ${spent:.2f} of its ${ceiling:.2f}"
    message += f" and holds ${held:.2f} for paid checks or a question" * bool(held)
    message += f", which leaves too little for a {role} turn."
    return OutOfMoney(
        "budget_reached", message, fix=f"towpath resume {run.id} --budget {2 * max(spent, ceiling):g}"
    )
