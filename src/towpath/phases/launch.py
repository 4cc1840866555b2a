"""From what the owner asked for, and what their repository shows, to the first event of a run."""

import os
import re
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from towpath import __version__
from towpath.agents import installed
from towpath.engine.facts import clashes
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.git import Identity, Repository
from towpath.model.config import Config, shell_text
from towpath.model.errors import BadInput, Refused, TowpathError
from towpath.model.events import Noted, RunResumed, RunStarted
from towpath.model.plan import Plan
from towpath.project.config import FILE_NAME, differences, load_config
from towpath.project.detect import detect_commands

TOWPATH = Identity("Towpath", "towpath@towpath.invalid")
LONGEST_GOAL = 500_000


@dataclass(frozen=True)
class Request:
    goal: str
    plan: Plan | None = None
    on: str | None = None
    unattended: bool = False
    overrides: dict[str, float] = field(default_factory=dict)


def repository_at(folder: Path) -> Repository:
    """In an empty folder, a new one."""
    try:
        return Repository.discover(folder)
    except BadInput:
        if not folder.is_dir() or any(not _is_paperwork(path) for path in folder.iterdir()):
            raise
        return Repository.create(folder)


def _is_paperwork(path: Path) -> bool:
    """What one writes before there is a project: the config, a plan, a description."""
    return path.name == ".DS_Store" or (path.suffix in (".toml", ".md", ".txt") and not _is_manifest(path))


def _is_manifest(path: Path) -> bool:
    return path.name in ("pyproject.toml", "Cargo.toml", "requirements.txt", "CMakeLists.txt")


def effective_config(repo: Repository) -> tuple[Config, list[str]]:
    """The owner's config with its gaps filled, and what was chosen to fill them."""
    config, chosen = load_config(repo.root), []
    if not config.checks and repo.resolve("HEAD"):
        found = {name: run for name, run in detect_commands(repo.root).items() if name not in config.commands}
        chosen += [f"Found the {name} command: {shell_text(command)}" for name, command in found.items()]
        config = replace(config, commands=found | config.commands)
    if not config.agents and (agents := installed(os.environ)):
        name = next(iter(agents))
        chosen.append(f"Using the agent {name} for every role. `towpath init` writes these choices down.")
        config = replace(config, agents={name: agents[name]})
    return config, chosen


def opening(project: Project, request: Request) -> tuple[RunStarted, list[str]]:
    """The first event, and what the owner should hear at once."""
    repo = project.repo
    if len(request.goal) > LONGEST_GOAL:
        message = f"The goal has {len(request.goal):,} characters; the limit is {LONGEST_GOAL:,}."
        raise BadInput("bad_goal", message, fix="Commit the document, and name its path in a shorter goal.")
    config, notes = effective_config(repo)
    if not config.agents:
        fix = f"Install Claude Code or Codex, or name an agent in {FILE_NAME}. `towpath demo` needs none."
        raise Refused("agent_missing", "No agent program was found on PATH.", fix=fix)
    base, base_name = _base(project, request.on)
    if repo.is_dirty() and not request.on:
        notes.append("The run starts from the last commit: your uncommitted changes are not part of it.")
    if not request.on and (unmerged := _unmerged_run(project, base)):
        notes.append(f"Run {unmerged} is not merged here. To build on it, add `--on {unmerged}`.")
    if not request.plan and not request.unattended and config.decisions.get("plan") != "recommended":
        notes.append(
            "A plan of more than two tasks will wait for your approval, unless you add --unattended."
        )
    run = f"{time.strftime('%m%d')}-{secrets.token_hex(3)}"
    words = "-".join(re.findall(r"[a-z0-9]+", request.goal[:200].lower())[:4])[:30].strip("-")
    folder = "towpath-" if repo.resolve("refs/heads/towpath") else "towpath/"
    branch = folder + "-".join(filter(None, (run, words)))
    started = RunStarted(
        run, __version__, request.goal, base, base_name, branch, config, request.unattended, request.plan
    )
    return replace(started, overrides=request.overrides), notes + clashes(project.facts)


def start(project: Project, request: Request) -> Ledger:
    started, notes = opening(project, request)
    ledger = Ledger.create(project, started)
    ledger.record(*map(Noted, notes))
    return ledger


def resume(ledger: Ledger, overrides: dict[str, float]) -> None:
    """The owner's config is read again. The caller holds the run's lock."""
    old = ledger.state.config
    new, _ = effective_config(ledger.repo)
    written = load_config(ledger.repo.root)
    if not written.checks:  # What was found at the start holds, whatever is checked out now.
        was_found = old.commands if ledger.state.base else new.commands
        new = replace(new, commands=was_found | written.commands)
    new = replace(new, agents=written.agents or new.agents or old.agents)
    unchanged = {
        name: value
        for name, value in ledger.state.overrides.items()
        if getattr(old.limits, name) == getattr(new.limits, name)
    }
    changes = differences(old, new) + [f"limits.{name}: now {value:g}" for name, value in overrides.items()]
    with ledger.commanding():
        ledger.record(RunResumed(__version__, new, unchanged | overrides, tuple(changes)))


def _base(project: Project, on: str | None) -> tuple[str, str]:
    repo = project.repo
    if on is None:
        first = repo.resolve("HEAD") or repo.commit(
            repo.empty_tree, [], "Initial commit", repo.identity() or TOWPATH
        )
        return first, repo.branch_name() or first[:12]
    if on in project.runs:
        earlier = Ledger(project, on).state
        return repo.resolve(f"refs/heads/{earlier.started.branch}") or earlier.tip, earlier.started.branch
    if commit := repo.resolve(on):
        return commit, on
    raise BadInput("bad_ref", f"--on {on!r} names neither a run nor a commit.", fix="towpath runs")


def _unmerged_run(project: Project, base: str) -> str | None:
    """Nothing about an earlier run, not even a broken journal, may stop this one."""
    try:
        latest = Ledger(project, project.find_run(None)).state
        tip = project.repo.resolve(f"refs/heads/{latest.started.branch}")
        return latest.id if tip and latest.entries and not project.repo.is_ancestor(tip, base) else None
    except TowpathError:
        return None
