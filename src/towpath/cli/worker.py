"""Lend this machine to runs that are held elsewhere."""

import asyncio
import fcntl
import os
import secrets
import signal
import socket
from typing import IO

import click
from msgspec.structs import replace

from towpath.agents import check_agent, installed
from towpath.cli.output import json_option, progress, show
from towpath.engine.project import Project, state_directory
from towpath.git import Repository
from towpath.model.config import Config
from towpath.model.errors import BadInput, Refused
from towpath.phases.repositories import find_repositories
from towpath.project.config import load_config
from towpath.runners.temporal import require_extra
from towpath.sandbox import Sandbox

COUNT = click.IntRange(0, 1000)


@click.command()
@click.option(
    "--agent", "named", multiple=True, metavar="NAME", help="Repeatable. By default, all that can run."
)
@click.option("--slots", type=COUNT, default=4, show_default=True, metavar="N", help="Turns at once.")
@click.option("--checks", type=COUNT, metavar="N", help="Checks at once. By default, as many as --slots.")
@click.option("--address", metavar="HOST:PORT", help="Temporal's, if not the one under [runner].")
@json_option
def worker(named: tuple[str, ...], slots: int, checks: int | None, address: str | None) -> None:
    """Take turns and checks from runs on other machines.

    Start it in a clone of the project. On SIGTERM or Ctrl-C it finishes what it has, and ends.
    """
    require_extra()
    from towpath.runners.temporal.depot import Depot
    from towpath.runners.temporal.ferry import require_remote
    from towpath.runners.temporal.server import Server
    from towpath.runners.temporal.worker import Worker

    project = Project.here()
    config, directory = load_config(project.repo.root), project.directory / "worker"
    settings = replace(config.runner, address=address or config.runner.address)
    agents, checks = _agents(config, named) if slots else [], slots if checks is None else checks
    if not agents and not checks:
        raise BadInput(
            "bad_usage", "With no slot for a turn or a check, it would be idle.", fix="towpath worker -h"
        )
    _, *others = find_repositories(project.repo, config).items() or [("", project.repo)]
    repos: dict[str | None, Repository] = {None: project.repo, **dict(others)}
    for repo in repos.values():
        require_remote(repo, settings.remote)
    server = Server(settings, project.repo)
    if unprotected := Sandbox.choose(config.sandbox, state_directory(), os.environ).unprotected:
        progress(unprotected)
    working = Worker(
        server, Depot(directory, state_directory(), repos, settings.remote), slots, checks, progress
    )

    async def serve() -> None:
        await server.connect(identity=name)
        draining = _on_signal()
        offer = f"{slots} turns at once ({', '.join(agents)})" if agents else "no turns"
        progress(f"Worker {name} serves {server.queue} at {server.address}: {offer}, {checks} checks.")
        await working.serve(name, agents, draining)

    project.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    directory.mkdir(exist_ok=True)
    with (directory / "name").open("a+") as file:
        name = _claim(file)
        asyncio.run(serve())
    data = {"worker": name, "queue": server.queue, "agents": agents, "jobs": working.ended}
    show(lambda: data, lambda: [f"Drained. Jobs ended: {working.ended}."])


def _agents(config: Config, named: tuple[str, ...]) -> list[str]:
    """One that is asked for by name has to work."""
    known, able = config.agents or installed(os.environ), []
    for name in dict.fromkeys(named or known):
        if name not in known:
            fix = f"Add a table [agents.{name}] to towpath.toml, as the run's has."
            raise BadInput("bad_usage", f"No agent is named {name!r} here.", fix=fix)
        try:
            check_agent(name, known[name], os.environ)
            able += [name] if known[name].kind != "host" else []
        except Refused as error:
            if named:
                raise
            progress(f"Left out: {error}")
    return able


def _claim(file: IO[str]) -> str:
    """Its name lasts as long as its state directory, so a run finds it again after a restart."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        fix = "Give the first more --slots, or set TOWPATH_HOME to another folder for this one."
        raise Refused("worker_running", "A worker is running in this clone already.", fix=fix) from None
    file.seek(0)
    if not (name := file.read()):
        file.write(name := f"{socket.gethostname().partition('.')[0]}-{secrets.token_hex(3)}")
        file.flush()
    return name


def _on_signal() -> asyncio.Event:
    draining, loop = asyncio.Event(), asyncio.get_running_loop()
    numbers = (signal.SIGINT, signal.SIGTERM)

    def drain() -> None:
        progress("Draining: it takes no new job. Signal again to leave at once; its jobs go on without it.")
        draining.set()
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)

    for number in numbers:
        loop.add_signal_handler(number, drain)
    return draining
