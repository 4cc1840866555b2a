"""Write down what a run would otherwise work out each time."""

import os
import sys
from pathlib import Path

import click
from msgspec import to_builtins
from msgspec.structs import replace

from towpath.agents import installed
from towpath.cli.output import json_option, printable, show, wants_json
from towpath.model.config import Config, WorkspaceSettings
from towpath.model.errors import Refused
from towpath.phases.launch import repository_at
from towpath.project.config import FILE_NAME
from towpath.project.detect import detect_commands, render_config, setup_files


@click.command()
@json_option
def init() -> None:
    """Write towpath.toml from what the repository shows."""
    repo = repository_at(Path.cwd())
    path = repo.root / FILE_NAME
    if os.path.lexists(path):
        raise Refused(
            "config_exists", f"{path} exists already.", fix="Edit it, or delete it and `towpath init` again."
        )
    agents = dict(list(installed(os.environ).items())[:2])
    first, second = (*agents, None, None)[:2]
    roles = {"default": first} if first else {}
    config = Config(commands=detect_commands(repo.root), agents=agents, roles=roles)
    offered = setup_files(repo.ignored_files())
    if offered and _agrees(f"Copy {', '.join(offered)} into workspaces, where tests and agents can read it?"):
        config = replace(config, workspace=WorkspaceSettings(copy=tuple(offered)))
    if second and _agrees(f"Have {second} review what {first} writes? Both will be billed."):
        config = replace(config, roles=config.roles | {"reviewer": second})
    text = render_config(config, second, offered)
    path.write_text(text, encoding="utf-8")

    advice = [f"Wrote {path}. A line that starts with # is an offer, or a comment."]
    advice += ["No test command was found. Set `test` under [commands]."] * ("test" not in config.commands)
    advice += ["No agent was found. Install Claude Code or Codex, or add an [agents.NAME] table."] * (
        not agents
    )
    show(
        lambda: {
            "path": str(path),
            "config": to_builtins(config),
            "offered": {"copy": offered, "reviewer": second},
        },
        lambda: [text, *advice, 'Next: towpath run "GOAL"'],
    )


def _agrees(question: str) -> bool:
    return (
        not wants_json() and sys.stdin.isatty() and sys.stdout.isatty() and click.confirm(printable(question))
    )
