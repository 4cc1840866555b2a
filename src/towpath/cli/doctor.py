"""The command that says whether a run would work here."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from towpath import __version__
from towpath.cli.output import json_option, printable, show, wants_json
from towpath.phases.doctor import examine
from towpath.phases.doctor.rows import Row
from towpath.phases.setup.cache import DOCTOR


@click.command()
@click.option("--quick", is_flag=True, help="Do not run the project's commands.")
@json_option
def doctor(quick: bool) -> int:
    """Say whether a run would work here, and how to mend each fault."""
    rows = []
    for row in examine(Path.cwd(), quick=quick):
        rows.append(row)
        if not wants_json():
            click.echo(printable("\n".join(_lines(row))))
    failed = {row.name: row.fault for row in rows if row.result == "fail" and row.fault}
    verdict = "towpath: " + (f"fail {','.join(failed)}" if failed else f"ok {__version__}")
    errors = [_problem(row) for row in rows if row.name in failed]
    data = {"ok": not failed, "towpath": __version__, "verdict": verdict, "rows": [*map(_data, rows)]}
    show(lambda: data | ({"error": errors[0]} if errors else {}), lambda: [verdict])
    return next((fault.exit_status for fault in failed.values()), 0)


def _problem(row: Row) -> dict[str, str | None]:
    problem = row.fault.problem if row.fault else None
    fix = problem.fix.replace(f"resume {DOCTOR}", "doctor") if problem else None
    return {"code": problem.code if problem else None, "message": row.detail, "fix": fix}


def _data(row: Row) -> dict[str, Any]:
    return {"name": row.name, "result": row.result, **_problem(row)}


def _lines(row: Row) -> Iterator[str]:
    problem = _problem(row)
    first, *rest = (f"{problem['code']}: {row.detail}" if row.fault else row.detail).splitlines()
    yield f"{row.result}  {row.name:<14} {first}"
    yield from (f"{'':<21}{line}" for line in (*rest, problem["fix"]) if line)
