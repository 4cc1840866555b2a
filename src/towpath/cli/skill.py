"""`towpath skill`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec

from towpath.cli.output import F, json_option, show, wants_json
from towpath.git import Repository
from towpath.skill.files import Edits, Place, apply
from towpath.skill.hook import objection

PROGRAMS = ("claude", "codex")


class ToolUse(msgspec.Struct):
    cwd: str = "."
    tool_input: dict[str, Any] = {}


def place_options(command: F) -> F:
    programs = click.option(
        "--for", "programs", type=click.Choice(PROGRAMS), multiple=True, help="By default, both."
    )
    project = click.option("--project", is_flag=True, help="In this repository, and not in your home.")
    return programs(project(json_option(command)))


@click.group()
def skill() -> None:
    """Teach Claude Code and Codex to start, follow and answer runs."""


@skill.command()
@click.option("--hook", is_flag=True, help="Also keep it from editing a live run's branch or an archive.")
@place_options
def install(hook: bool, programs: tuple[str, ...], project: bool) -> None:
    """Write the skill, or bring it up to date."""
    edits: Edits = {}
    for place in _places(programs, project):
        edits |= place.skill_edits(wanted=True) | (place.hook_edits(wanted=True) if hook else {})
    needs_trust = hook and "codex" in (programs or PROGRAMS)
    _carry_out(edits, *["Codex runs a hook only once you have trusted it there, with /hooks."] * needs_trust)


@skill.command()
@place_options
def remove(programs: tuple[str, ...], project: bool) -> None:
    """Take the skill and its hook out again."""
    edits: Edits = {}
    for place in _places(programs, project):
        edits |= place.skill_edits(wanted=False) | place.hook_edits(wanted=False)
    _carry_out(edits)


@skill.command()
@json_option
def hook() -> None:
    """What the hook runs: judge the call of a tool that is given on stdin."""
    try:
        use = msgspec.json.decode(sys.stdin.buffer.read(), type=ToolUse)
        reason = objection(Path(use.cwd), use.tool_input)
    except (ValueError, OSError, RecursionError):  # Exit status 2 would stop every tool of the host.
        reason = None
    if wants_json():
        show(lambda: {"objection": reason}, list)
    elif reason:
        verdict = {"hookEventName": "PreToolUse", "permissionDecision": "deny"}
        click.echo(
            msgspec.json.encode({"hookSpecificOutput": verdict | {"permissionDecisionReason": reason}})
        )


def _places(programs: tuple[str, ...], project: bool) -> Iterator[Place]:
    root = Repository.discover(Path.cwd()).root if project else None
    return (Place.of(program, root) for program in programs or PROGRAMS)


def _carry_out(edits: Edits, *notes: str) -> None:
    apply(edits)
    lines = [f"{'Removed' if text is None else 'Wrote'} {path}" for path, text in edits.items()]
    show(
        lambda: {"changed": list(map(str, edits)), "notes": notes},
        lambda: [*lines, *notes] or ["It was not installed."],
    )
