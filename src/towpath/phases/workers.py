"""Spread a run's jobs over workers, where its config asks for that."""

from functools import partial

from towpath.engine.run import Halt, Run
from towpath.model import digest
from towpath.model.config import Config
from towpath.model.errors import Refused
from towpath.model.jobs import CheckJob, TurnJob
from towpath.model.paid import PAID
from towpath.runners.local import job_directory
from towpath.runners.temporal import require_extra


def spread(run: Run) -> None:
    """Each line's runner becomes one that keeps only what belongs on this machine."""
    settings, tickets = run.config.runner, run.ledger.directory / "sent"
    if settings.kind == "local":
        if any(tickets.glob("*.json")) and not run.state.cancelled:
            message = "Workers still hold jobs of this run, which would be paid for again here."
            fix = f"Put [runner] back and `towpath resume {run.id}`. After Ctrl-C, it can be changed."
            raise Refused("jobs_on_workers", message, fix=fix)
        return
    require_extra()
    from towpath.runners.temporal.ferry import Ferry
    from towpath.runners.temporal.fleet import Fleet
    from towpath.runners.temporal.link import Link
    from towpath.runners.temporal.messages import Order
    from towpath.runners.temporal.runner import TemporalRunner
    from towpath.runners.temporal.server import Server

    # The id alone is not enough: every doctor has the same one, and a question has its run's.
    place = run.ledger.directory.relative_to(run.project.directory.parent)
    name, lines = f"{digest(str(place))[:8]}/{run.id}", {line.state.repo: line for line in run.lines}
    ferries = {
        repo: Ferry(line.repo, settings.remote, line.config.guards, name) for repo, line in lines.items()
    }
    link = Link(Server(settings, run.repo), run.note)
    fleet = Fleet(link, ferries, tickets, run.blobs, settings.grace_seconds)
    blanks = {
        repo: Order(name, _for_jobs(line.config), line.state.started.base, repo, run.state.started.home)
        for repo, line in lines.items()
    }
    for repo, line in lines.items():
        _refuse_lfs(line)
        if "services" in line.config.commands:
            line.note("`services` runs on this machine, so the checks do too. Only turns go to workers.")
        line.runner = TemporalRunner(
            line.runner,
            fleet,
            repo,
            blanks,
            agent_of=lambda key: run.state.accounts.started[key].agent,
            stays=partial(_stays, line),
            halt=Halt,
        )


def _stays(run: Run, job: TurnJob | CheckJob) -> bool:
    """It needs what only this machine has, or it was begun here."""
    if isinstance(job, TurnJob):
        belongs = job.role == PAID or job.agent.kind == "host"
    else:
        belongs = "services" in run.config.commands
    return belongs or job_directory(run.ledger.directory, job.key).exists()


def _for_jobs(config: Config) -> Config:
    """Nothing else goes to the server."""
    return Config(
        commands=config.commands,
        mcp=config.mcp,
        workspace=config.workspace,
        limits=config.limits,
        sandbox=config.sandbox,
        guards=config.guards,
    )


def _refuse_lfs(run: Run) -> None:
    if b"filter=lfs" in (run.repo.read(run.state.started.base, ".gitattributes") or b""):
        message = "This repository uses Git LFS, whose files do not travel between workers."
        raise Refused("lfs_on_workers", message, fix='Set kind = "local" under [runner] in towpath.toml.')
