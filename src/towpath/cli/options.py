"""The options that the commands which drive a run have in common."""

from collections.abc import Callable
from typing import Any, get_args

import click

from towpath.cli.output import F, json_option
from towpath.model.config import Lane
from towpath.model.shipping import Mode


class Dollars(click.ParamType[float]):
    name = "usd"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        usd = click.FLOAT.convert(value, param, ctx)
        if not 0 < usd <= 1_000_000:
            self.fail("it must be above 0 and at most 1000000.", param, ctx)
        return usd


def budget_option(what: str) -> Callable[[F], F]:
    return click.option("--budget", "usd", type=Dollars(), help=f"The ceiling for {what}, in dollars.")


parallel_option = click.option(
    "--parallel", type=click.IntRange(1, 1000), metavar="N", help="Agent turns at once."
)
on_option = click.option("--on", metavar="RUN|REF", help="Start there, and not at the last commit.")
ship_option = click.option(
    "--ship", type=click.Choice(get_args(Mode)), help="Publish the work. By default, nothing leaves."
)
lane_option = click.option(
    "--lane",
    type=click.Choice(get_args(Lane)),
    help="How much thinking comes first. By default, a turn picks.",
)


def driving_options(command: F) -> F:
    options: list[Callable[[F], F]] = [
        budget_option("the whole run"),
        parallel_option,
        click.option(
            "--unattended", is_flag=True, help="Take each recommendation that is not reserved for you."
        ),
        click.option("--wait", is_flag=True, help="Stay up for answers, and do not exit 4."),
        click.option(
            "--detach", is_flag=True, help="Go on in the background, whatever becomes of the terminal."
        ),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def given(limits: dict[str, float | None]) -> dict[str, float]:
    """Those that the command line sets."""
    return {name: value for name, value in limits.items() if value is not None}
