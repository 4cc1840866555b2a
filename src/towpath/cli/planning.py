"""The commands that stop at a plan."""

import os
import pkgutil
from itertools import count
from pathlib import Path
from typing import Any

import click

from towpath.cli.driving import begin
from towpath.cli.options import driving_options, given, lane_option
from towpath.engine.project import Project
from towpath.model.config import Lane
from towpath.model.errors import BadInput
from towpath.phases import launch
from towpath.project.importers import read_goal

OTHERS = ("review", "revise")


class GoalOrCommand(click.Group):
    """An ordinary command, unless its first argument names one of the others."""

    allow_extra_args, allow_interspersed_args = False, True
    parse_args, invoke = click.Command.parse_args, click.Command.invoke
    collect_usage_pieces = click.Command.collect_usage_pieces

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(OTHERS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _other(cmd_name) if cmd_name in OTHERS else None

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        if args and args[0] in OTHERS:
            return _other(args[0]).make_context(f"{info_name} {args[0]}", args[1:], parent, **extra)
        return super().make_context(info_name, args, parent, **extra)


def _other(name: str) -> click.Command:
    command: click.Command = pkgutil.resolve_name(f"{__package__}.plan_review:{name}")
    return command


@click.group(cls=GoalOrCommand, invoke_without_command=True)
@click.argument("goal", required=False)
@click.option("--from", "document", metavar="FILE|ISSUE", help="Take the goal from a file or an issue.")
@click.option("--output", type=Path, metavar="FILE", help="A new file. By default, plan.toml or plan-N.toml.")
@click.option("--on", metavar="RUN|REF", help="Plan against that, and not the last commit.")
@lane_option
@driving_options
def plan(
    goal: str | None,
    document: str | None,
    output: Path | None,
    on: str | None,
    lane: Lane | None,
    unattended: bool,
    wait: bool,
    detach: bool,
    **limits: float | None,
) -> int:
    """Stop at the approved plan, and write it as a file to edit and run."""
    if (goal is None) == (document is None):
        raise BadInput("bad_usage", "Give either a goal or --from FILE.", fix='towpath plan "GOAL"')
    goal, notes = (goal or "", ()) if document is None else read_goal(document)
    if not goal.strip():
        raise BadInput("bad_goal", "The goal is empty.", fix='towpath plan "GOAL"')
    if on:
        notes = (*notes, f"Give `towpath run` the same `--on {on}` when you build this plan.")
    subject = str(_destination(output).absolute())
    request = launch.Request(
        goal.strip(), None, on, unattended, given(limits), "plan", lane, subject, notes=notes
    )
    return begin(Project(launch.repository_at(Path.cwd())), request, None, wait=wait, detach=detach)


def _destination(output: Path | None) -> Path:
    if output is None:
        names = (Path("plan.toml" if number == 1 else f"plan-{number}.toml") for number in count(1))
        output = next(name for name in names if not os.path.lexists(name))
    if os.path.lexists(output):
        raise BadInput("bad_output", f"{output} exists already.", fix="Name a new file, or remove that one.")
    if not (output.parent.is_dir() and os.access(output.parent, os.W_OK)):
        fix = "Name a file in a folder that exists, and that you may write to."
        raise BadInput("bad_output", f"{output} cannot be written.", fix=fix)
    return output
