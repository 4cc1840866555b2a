"""From what the owner asked for, and what their repository shows, to the first event of a run."""

import re
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from towpath import __version__
from towpath.agents.plugins import load_plugin
from towpath.engine.facts import clashes
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.git import Identity, Repository
from towpath.guards import policy
from towpath.model.config import Command, Config, Lane
from towpath.model.errors import BadInput, TowpathError
from towpath.model.events import Kind, Noted, RunEvent, RunStarted
from towpath.model.loops import Until
from towpath.model.plan import Plan
from towpath.phases.defaults import commands_in, with_defaults
from towpath.phases.repositories import with_others
from towpath.phases.setup.needs import no_agent
from towpath.project.config import FILE_NAME, load_config
from towpath.runners.temporal import require_extra

TOWPATH = Identity("Towpath", "towpath@towpath.invalid")
LONGEST_GOAL = 500_000


@dataclass(frozen=True)
class Request:
    goal: str
    plan: Plan | None = None
    on: str | None = None
    unattended: bool = False
    overrides: dict[str, float] = field(default_factory=dict)
    kind: Kind = "build"
    lane: Lane | None = None
    subject: str = ""
    until: Until | None = None
    deliverables: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What the owner should know of how the goal or the plan was read."""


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
    is_text = path.suffix in (".toml", ".md", ".txt") and not _is_manifest(path)
    return is_text or path.name in (".DS_Store", "prd.json", "tasks.json")


def _is_manifest(path: Path) -> bool:
    return path.name in ("pyproject.toml", "Cargo.toml", "requirements.txt", "CMakeLists.txt")


def written_config(repo: Repository) -> Config:
    config = load_config(repo.root)
    policy.validate(config.guards, FILE_NAME)
    for name in config.guards.plugins:
        load_plugin("guards", name)
    if config.runner.kind == "temporal":
        require_extra()
    if config.prompts:
        from towpath.phases.ratchet.overrides import read_prompts

        return replace(config, prompts=read_prompts(repo.root, config.prompts))
    return config


def opening(project: Project, request: Request) -> tuple[RunStarted, list[str]]:
    """The first event, and what the owner should hear at once."""
    repo = project.repo
    if len(request.goal) > LONGEST_GOAL:
        message = f"The goal has {len(request.goal):,} characters; the limit is {LONGEST_GOAL:,}."
        raise BadInput("bad_goal", message, fix="Commit the document, and name its path in a shorter goal.")
    written = written_config(repo)
    base, base_name = _base(project, request.on)
    config, notes = with_defaults(written, lambda: _commands(project, request.on, base))
    notes += request.notes
    if config.prompts:
        from towpath.phases.ratchet.overrides import described

        notes += described(config.prompts)
    if not config.agents:
        raise no_agent()
    run = f"{time.strftime('%m%d')}-{secrets.token_hex(3)}"
    started = RunStarted(
        run=run,
        version=__version__,
        goal=request.goal,
        base=base,
        base_name=base_name,
        branch=_branch_name(repo, run, request.goal),
        config=config,
        unattended=request.unattended,
        plan=request.plan,
        overrides=request.overrides,
        kind=request.kind,
        lane=request.lane,
        subject=request.subject,
        until=request.until,
        deliverables=request.deliverables,
    )
    if not request.on and request.kind != "eval":
        notes += _left_out(project, base)
    notes += _to_expect(started)
    started, elsewhere = with_others(project, started, request.on)
    return started, notes + elsewhere + clashes(project.facts)


def _branch_name(repo: Repository, run: str, goal: str) -> str:
    words = "-".join(re.findall(r"[a-z0-9]+", goal[:200].lower())[:4])[:30].strip("-")
    folder = "towpath-" if repo.resolve("refs/heads/towpath") else "towpath/"
    return folder + "-".join(filter(None, (run, words)))


def _left_out(project: Project, base: str) -> Iterator[str]:
    """Work that the owner may think a run from HEAD holds."""
    if project.repo.is_dirty(but=(FILE_NAME,)):
        origin = "the last commit" if project.repo.resolve("HEAD") else "nothing, as there is no commit yet"
        yield f"The run starts from {origin}: your uncommitted changes are not part of it."
    if unmerged := _unmerged_run(project, base):
        yield f"Run {unmerged} is not merged here. To build on it, add `--on {unmerged}`."


def _to_expect(started: RunStarted) -> Iterator[str]:
    if until := started.until:
        yield from (f"The loop runs this command to see if it is done: {each}" for each in until.commands)
        yield from (f"A judge rules on this sentence, which is never run: {each}" for each in until.sentences)
    asks = not (started.plan or started.unattended) and started.config.decisions.get("plan") != "recommended"
    if started.is_planned and asks:
        yield "Work of more than two tasks will wait for your approval, unless you add --unattended."


def start(
    project: Project, request: Request, first: Callable[[Ledger], Iterable[RunEvent]] = lambda _: ()
) -> Ledger:
    started, notes = opening(project, request)
    return Ledger.create(project, started, lambda ledger: [*map(Noted, notes), *first(ledger)])


def _base(project: Project, on: str | None) -> tuple[str, str]:
    repo = project.repo
    if on is None:
        first = repo.resolve("HEAD") or repo.commit(
            repo.empty_tree, [], "Initial commit", repo.identity() or TOWPATH
        )
        return first, repo.branch_name() or first[:12]
    if on in project.runs:
        earlier = Ledger(project, on).state
        if reviewed := earlier.started.under_review:
            return reviewed, reviewed[:12]
        if not earlier.started.makes_branch:
            return earlier.started.base, earlier.started.base_name
        return repo.resolve(f"refs/heads/{earlier.started.branch}") or earlier.tip, earlier.started.branch
    if commit := repo.resolve(on):
        return commit, on
    raise BadInput("bad_ref", f"--on {on!r} names neither a run nor a commit.", fix="towpath runs")


def _commands(project: Project, on: str | None, base: str) -> dict[str, Command]:
    """Those that an earlier run's plan declared go on with its work."""
    state = Ledger(project, on).state if on and on in project.runs else None
    declared = state.plan.commands | state.program.commands if state and state.plan else {}
    return declared or commands_in(project.repo, base)


def _unmerged_run(project: Project, base: str) -> str | None:
    """Nothing about an earlier run, not even a broken journal, may stop this one."""
    try:
        latest = Ledger(project, project.find_run(None)).state
        tip = project.repo.resolve(f"refs/heads/{latest.started.branch}")
        return latest.id if tip and latest.entries and not project.repo.is_ancestor(tip, base) else None
    except TowpathError:
        return None
