"""All that the command prints goes through here, so that text from agents stays text."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Any, NoReturn, TypeVar

import click
from msgspec import to_builtins

from towpath.model.errors import TowpathError
from towpath.views import printable as printable

F = TypeVar("F", bound=Callable[..., Any])


def json_option(command: F) -> F:
    return click.option("--json", is_flag=True, expose_value=False, help="Print one JSON object.")(command)


def run_option(command: F) -> F:
    return click.option("--run", metavar="RUN", help="By default, the latest.")(command)


def wants_json() -> bool:
    """Read from the arguments, since it holds even when they cannot be parsed."""
    return "--json" in takewhile(lambda argument: argument != "--", sys.argv[1:])


def show(data: Callable[[], Mapping[str, Any]], lines: Callable[[], Iterable[str]]) -> None:
    if wants_json():
        click.echo(json.dumps({"version": 1, **data()}))
    else:
        click.echo(printable("\n".join(lines())))


def progress(line: str) -> None:
    """A reader that has gone away is no reason to stop a run."""
    with suppress(OSError):
        click.echo(printable(line), err=True)


def fail(error: TowpathError, status: int | None = None) -> NoReturn:
    problem = error.problem
    if wants_json():
        show(lambda: {"error": to_builtins(problem)}, list)
    progress(f"towpath: {problem.code}: {problem.message}\n  {problem.fix}")
    sys.exit(status or error.exit_status)
