"""Fill the gaps in the owner's config from the repository and the machine."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from towpath.agents import installed
from towpath.git import Repository
from towpath.model.config import Command, Config, shell_text
from towpath.project.detect import detect_commands
from towpath.workspaces import Workspace


def with_defaults(config: Config, find: Callable[[], dict[str, Command]]) -> tuple[Config, list[str]]:
    """The whole config, and what was chosen to complete it."""
    chosen = []
    if not config.checks:
        found = {name: command for name, command in find().items() if name not in config.commands}
        chosen += [f"Found the {name} command: {shell_text(command)}" for name, command in found.items()]
        config = replace(config, commands=found | config.commands)
    if not config.agents and (agents := installed(os.environ)):
        name = next(iter(agents))
        chosen.append(f"Using the agent {name} for every role. `towpath init` writes these choices down.")
        config = replace(config, agents={name: agents[name]})
    return config, chosen


def commands_in(repo: Repository, commit: str) -> dict[str, Command]:
    """What that commit's files call for, whatever is checked out."""
    is_sparse = repo.config.get("core.sparsecheckout") == "true"
    if commit == repo.resolve("HEAD") and not is_sparse and not repo.is_dirty():
        return detect_commands(repo.root)
    with TemporaryDirectory(prefix="towpath-") as folder:
        workspace = Workspace(repo, Path(folder).resolve() / "0")
        workspace.reset(commit, "detect", ())
        return detect_commands(workspace.path)
