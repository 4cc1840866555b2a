"""Where the money went."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

from towpath.model.money import Tally
from towpath.model.state import State
from towpath.views import columns

HEADINGS = ["turns", "cost", "input", "output", "cache write", "cache read", "cached"]


def breakdown(state: State) -> dict[str, dict[str, Tally]]:
    groups: dict[str, dict[str, Tally]] = {
        name: defaultdict(Tally) for name in ("phase", "task", "role", "model")
    }
    for key, ended in state.accounts.ended.items():
        started, usage = state.accounts.started[key], ended.report.usage
        groups["phase"]["build" if started.task else key.partition("/")[0]].add(usage)
        groups["role"][started.role].add(usage)
        groups["model"][ended.report.model or f"unknown ({started.agent})"].add(usage)
        if started.task:
            groups["task"][started.task].add(usage)
    return groups


def cost_data(state: State) -> dict[str, Any]:
    accounts = state.accounts
    by = {
        f"by_{by}": {name: _data(tally) for name, tally in group.items()}
        for by, group in breakdown(state).items()
    }
    return {
        "run": state.id,
        "spent_usd": round(accounts.spent.usd, 6),
        "budget_usd": state.ceiling,
        "reserved_usd": round(accounts.promised, 6),
        "total": _data(accounts.spent),
        **by,
    }


def cost_lines(state: State) -> list[str]:
    spent = state.accounts.spent
    rows = [["", *HEADINGS], _row("total", spent)]
    for by, group in breakdown(state).items():
        rows += [_row(f"{by} {name}", tally) for name, tally in group.items()]
    lines = [f"Run {state.id}. Spent: {spent}, of ${state.ceiling:g}.", "", *columns(rows)]
    lines += [f"Held for {name}: ${usd:.2f}" for name, usd in state.accounts.held.items() if usd]
    if spent.unpriced:
        lines += ["", "An unpriced turn is not free: its cost is unknown, and the ceiling does not count it."]
    return lines


def _data(tally: Tally) -> dict[str, Any]:
    usd = None if tally.is_unpriced else round(tally.usd, 6)
    return asdict(tally) | {"usd": usd, "cache_share": tally.cache_share}


def _row(name: str, tally: Tally) -> list[str]:
    counters = (tally.input, tally.output, tally.cache_write, tally.cache_read)
    share = "" if tally.cache_share is None else f"{tally.cache_share:.0%}"
    return [name, str(tally.turns), str(tally), *(f"{counter:,}" for counter in counters), share]
