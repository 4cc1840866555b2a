"""How a candidate prompt fares against the current one."""

from collections.abc import Iterator
from typing import Any, get_args

from towpath.model.ratchet import SIDES, Cell, Outcome, Ratchet
from towpath.views import columns, counted, one_line

VERDICTS = {
    "wins": "The candidate wins",
    "loses": "The candidate loses",
    "ties": "The candidate does not win",
    "incomplete": "There is no verdict yet",
}


def ratchet_data(ratchet: Ratchet) -> dict[str, Any] | None:
    if not (trial := ratchet.trial):
        return None
    cells = [_cell_data(cell) for cell in ratchet.cells.values()]
    return {"role": trial.role, "verdict": ratchet.verdict, **_counts(ratchet), "cells": cells}


def tally(ratchet: Ratchet) -> str:
    counts = (
        f"{number} {outcome.replace('_', ' ')}"
        for outcome, number in _counts(ratchet).items()
        if number or outcome not in ("set_apart", "pending")
    )
    return f"{VERDICTS[ratchet.verdict]}: {', '.join(counts)}."


def ratchet_lines(ratchet: Ratchet) -> Iterator[str]:
    if not (trial := ratchet.trial):
        return
    by_model = sum(case.labelled_by == "model" for case in trial.cases)
    yield tally(ratchet)
    notable = [cell for cell in ratchet.cells.values() if _is_notable(cell)]
    headings = ["", "case", "agent", "expected", *SIDES, ""]
    rows = [_row(cell) for cell in sorted(notable, key=lambda cell: get_args(Outcome).index(cell.outcome))]
    yield from (f"  {line}" for line in columns([headings, *rows] if rows else []))
    yield (
        f"That is {counted(len(trial.cases), 'case')} for the {trial.role} ({by_model} model-labelled), "
        f"on {', '.join(trial.agents)}. It compares two prompts, and measures no accuracy."
    )


def _counts(ratchet: Ratchet) -> dict[str, int]:
    return {outcome: len(ratchet.having(outcome)) for outcome in get_args(Outcome)}


def _is_notable(cell: Cell) -> bool:
    if cell.outcome == "unchanged":
        return cell.is_disputed or not cell.is_right("candidate")
    return cell.outcome != "pending"


def _row(cell: Cell) -> list[str]:
    said = (" ".join(cell.verdicts(side)) or "-" for side in SIDES)
    outcome, expected = cell.outcome.replace("_", " "), " or ".join(cell.case.right)
    return [outcome, cell.case.id, cell.agent, expected, *said, one_line(cell.failure, 120)]


def _cell_data(cell: Cell) -> dict[str, Any]:
    return {
        "case": cell.case.id,
        "agent": cell.agent,
        "outcome": cell.outcome,
        "expect": cell.case.right,
        "labelled_by": cell.case.labelled_by,
        "disputed": cell.is_disputed,
        "failure": cell.failure or None,
        **{side: cell.verdicts(side) for side in SIDES},
    }
