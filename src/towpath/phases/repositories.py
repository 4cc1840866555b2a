"""Find the repositories that a project lists, and settle the settings of each."""

import re
from pathlib import Path

from msgspec.structs import asdict, replace

from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.engine.run import Run
from towpath.git import Repository
from towpath.guards import policy
from towpath.model.config import Config, Listed
from towpath.model.errors import BadInput, TowpathError
from towpath.model.events import RunStarted
from towpath.model.guards import Guards
from towpath.model.repositories import Origin
from towpath.model.state import State
from towpath.phases.defaults import commands_in, with_defaults
from towpath.project.config import FILE_NAME, check_config, load_config
from towpath.project.repositories import NAME, TAKEN, check_names, check_repositories
from towpath.runners.host import HostRunner
from towpath.runners.several import OneOfSeveral
from towpath.sandbox import Sandbox
from towpath.workspaces import Pool


def with_others(project: Project, started: RunStarted, on: str | None) -> tuple[RunStarted, list[str]]:
    """The first event, with where the run begins in each, and what the owner should hear of that."""
    found = find_repositories(project.repo, started.config)
    check_repositories(started.plan.tasks if started.plan else (), found)
    if len(found) < 2:
        return started, []
    home, *others = found
    earlier = Ledger(project, on).state.sides if on and on in project.runs else {}
    origins = {name: _origin(name, found[name], started.branch, earlier.get(name)) for name in others}
    config = _settled(started.config, found, {name: origin.base for name, origin in origins.items()})
    notes = [
        f"In {name}, the run starts from the last commit: your uncommitted changes are not part of it."
        for name in others
        if name not in earlier and found[name].is_dirty(but=(FILE_NAME,))
    ]
    return replace(started, config=config, home=home, others=origins), notes


def read_again(ledger: Ledger, config: Config) -> Config:
    """Their paths and settings may change during a run, but not which they are."""
    started = ledger.state.started
    if not started.others:
        return config
    home, *_ = listed = find_repositories(ledger.repo, config) or {started.home: ledger.repo}
    for name, origin in started.others.items():
        if name == home or name not in listed or not listed[name].resolve(origin.base):
            fix = f"List it again, with the path of its checkout; then `towpath resume {ledger.id}`."
            raise BadInput("bad_config", f"{FILE_NAME} no longer lists the run's repository {name}.", fix=fix)
    found = {started.home: ledger.repo} | {name: listed[name] for name in started.others}
    return _settled(config, found, {name: origin.base for name, origin in started.others.items()})


def add_lines(run: Run, sandbox: Sandbox) -> None:
    """The workspaces of all are in the project's pool, so no two jobs share a slot or a port."""
    sides, runners = [run.ledger.line(name) for name in run.state.sides], {run.state.repo: run.runner}
    for side in sides:
        pool = Pool(side.repo, run.project.workspaces, tenant=str(side.repo.common_dir))
        runners[side.state.repo] = HostRunner(side.directory, side.state.config, sandbox, pool, run.blobs)
        run.add_line(side, OneOfSeveral(runners, side.state.repo))
    if sides:
        run.runner = OneOfSeveral(runners, None)


def find_repositories(home: Repository, config: Config) -> dict[str, Repository]:
    """By name, with this one first. It goes by its folder's name unless it is listed."""
    check_names(config.repositories)
    names: dict[Path, str] = {}
    found = {}
    for name, listed in config.repositories.items():
        found[name] = repo = _at(home, name, listed.path)
        if (twin := names.setdefault(repo.common_dir.resolve(), name)) != name:
            raise _fault(name, f"it is the same repository as {twin}", "List it once.")
    if not found:
        return found
    if own := names.get(home.common_dir.resolve()):
        if config.repositories[own] != Listed(config.repositories[own].path):
            raise _fault(own, "this one takes only a path", "Move its settings to [commands] and the like.")
    else:
        own = re.sub(r"[^A-Za-z0-9_]+", "-", home.root.name).strip("-_")[:50]
        while not NAME.fullmatch(own) or own.lower() in (*TAKEN, *map(str.lower, found)):
            own = f"this-{own}".rstrip("-")
    return {own: home} | {name: repo for name, repo in found.items() if name != own}


def _at(home: Repository, name: str, path: str) -> Repository:
    fix = "Give the path of its checkout, from this repository's root."
    try:
        folder = (home.root / Path(path).expanduser()).resolve()
        repo = Repository.discover(folder)
    except (BadInput, OSError, RuntimeError) as error:
        raise _fault(name, str(error).rstrip("."), fix) from error
    if repo.root.resolve() != folder:
        raise _fault(name, f"{folder} is only a folder of the repository {repo.root}", fix)
    return repo


def _origin(name: str, repo: Repository, branch: str, earlier: State | None) -> Origin:
    if repo.resolve("refs/heads/towpath"):
        branch = branch.replace("towpath/", "towpath-", 1)
    if earlier and earlier.entries:
        tip = repo.resolve(f"refs/heads/{earlier.started.branch}") or earlier.tip
        return Origin(tip, earlier.started.branch, branch)
    if earlier:
        return Origin(earlier.started.base, earlier.started.base_name, branch)
    if not (head := repo.resolve("HEAD")):
        raise _fault(name, "it has no commit", 'Make one there: `git commit --allow-empty -m "Start"`.')
    return Origin(head, repo.branch_name() or head[:12], branch)


def _settled(config: Config, found: dict[str, Repository], bases: dict[str, str]) -> Config:
    """Text can be copied from one to another, so what is sealed in any is sealed in all."""
    own = {name: _settings(config, name, found[name], base) for name, base in bases.items()}
    seals = [each.guards.sealed for each in (config, *own.values())]

    def sealed_as_all(guards: Guards) -> Guards:
        shared = {
            kind: tuple(dict.fromkeys(entry for sealed in seals for entry in getattr(sealed, kind)))
            for kind in ("text", "patterns", "local_paths")
        }
        return replace(guards, sealed=replace(guards.sealed, **shared))

    listed = {name: Listed(str(repo.root)) for name, repo in found.items()}
    for name, its in own.items():
        guards = sealed_as_all(its.guards)
        listed[name] = Listed(listed[name].path, its.commands, its.workspace, its.generated, guards, its.ship)
    return replace(config, guards=sealed_as_all(config.guards), repositories=listed)


def _settings(project: Config, name: str, repo: Repository, base: str) -> Config:
    """What the list says outranks the repository's own config, but never its guards."""
    listed, unset = asdict(project.repositories[name]), asdict(Listed(project.repositories[name].path))
    said = {table: value for table, value in listed.items() if value != unset[table]}
    try:
        own = load_config(repo.root)
        if "guards" in said and own.guards != Guards():
            message = f"It has guards in its own {FILE_NAME} too."
            raise BadInput("bad_config", message, fix="Keep them in one place.")
        own = replace(own, **said | {"commands": own.commands | listed["commands"]})
        check_config(own)
        policy.validate(own.guards, FILE_NAME)
    except TowpathError as error:
        raise _fault(name, str(error).rstrip("."), error.problem.fix) from error
    return with_defaults(replace(own, agents=project.agents), lambda: commands_in(repo, base))[0]


def _fault(name: str, cause: str, fix: str) -> BadInput:
    return BadInput("bad_config", f"In the repository {name}: {cause}.", fix=fix)
