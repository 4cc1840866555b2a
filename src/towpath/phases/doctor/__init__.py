"""Would a run work here? A row fails only through the very code that would refuse the run."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from towpath import notices
from towpath.agents.billing import vendor_of
from towpath.engine.project import Project
from towpath.git import Repository
from towpath.model.config import Config
from towpath.model.errors import TowpathError
from towpath.phases import launch
from towpath.phases.defaults import with_defaults
from towpath.phases.doctor import machine
from towpath.phases.doctor.commands import command_rows
from towpath.phases.doctor.rows import Caution, Row
from towpath.phases.repositories import find_repositories
from towpath.phases.setup.needs import agents_in_use, no_agent, require_git
from towpath.project.config import FILE_NAME


def examine(folder: Path, *, quick: bool) -> Iterator[Row]:
    git = Row.of("git", require_git)
    yield git
    yield Row.of("python", machine.python)
    repo, config, settings = _project(folder)
    config, _ = with_defaults(config, dict)
    names = agents_in_use(config, "planner", *config.team.roles) if config.agents else []
    for name in names:
        if config.runner.kind == "local":
            yield Row.of(f"agent:{name}", partial(machine.agent, name, config.agents[name]))
        else:
            yield Row(f"agent:{name}", "pass", "it is not needed here; each worker looks at its own")
    if not names and settings.result != "fail":
        yield Row.failed("agent", no_agent())
    sandbox = Row.of("sandbox", partial(machine.sandbox, config.sandbox))
    disk = Row.of("disk", partial(machine.disk, *([repo.common_dir] if repo else [])))
    vendors = (vendor for name in names if (vendor := vendor_of(config.agents[name])))
    shell = Row.of("shell", partial(machine.fresh_shell, ["towpath", "git", *vendors]))
    yield from (sandbox, Row.of("gh", machine.gh), shell, disk, settings)
    if quick or not repo or not names or any(row.result == "fail" for row in (git, settings, sandbox, disk)):
        why = "--quick leaves them out" if quick else "something above has to be mended first"
        yield Row.warned(
            "commands", Caution("not_tried", f"They were not tried: {why}.", fix="towpath doctor")
        )
        return
    try:
        project = Project(repo)
        yield from command_rows(project, launch.opening(project, launch.Request("Doctor"))[0])
    except TowpathError as error:
        yield Row.failed("commands", error)


def _project(folder: Path) -> tuple[Repository | None, Config, Row]:
    """Outside a repository, as in a machine image, the machine alone is judged."""
    try:
        repo = Repository.discover(folder)
    except TowpathError as error:
        return None, Config(), Row.warned("config", error)
    try:
        config = launch.written_config(repo)
        notices.check(config.notices, repo.root)
        find_repositories(repo, config)
    except TowpathError as error:
        return repo, Config(), Row.failed("config", error)
    path = repo.root / FILE_NAME
    return (
        repo,
        config,
        Row("config", "pass", f"{path}" if path.exists() else f"no {FILE_NAME}; the defaults hold"),
    )
