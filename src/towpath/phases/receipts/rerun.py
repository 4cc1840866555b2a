"""Run a dossier's checks again, in a new workspace with a new install, and leave no trace in the run."""

import asyncio
import os
import signal
import tempfile
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from towpath.engine.checks import load_results
from towpath.engine.project import state_directory
from towpath.engine.siblings import siblings_for
from towpath.evidence.errors import first_error
from towpath.journal import Blobs
from towpath.model.config import Command, Config, shell_text
from towpath.model.dossier import Outcome
from towpath.model.errors import Refused
from towpath.model.evidence import Receipt
from towpath.model.jobs import CheckJob
from towpath.phases.defaults import commands_in
from towpath.phases.judge.verdict import Verdict, judge
from towpath.phases.receipts.reckoning import Reckoning, outcome_of, steady
from towpath.phases.receipts.source import Source
from towpath.project.config import load_config
from towpath.runners.local import LocalRunner
from towpath.sandbox import Sandbox
from towpath.workspaces import Pool
from towpath.workspaces.disk import remove


def rerun(reckoning: Reckoning, head: str, say: Callable[[str], None], *, trust: bool) -> list[Outcome]:
    project, config = reckoning.source.project, _config(reckoning.source, head, trust)
    sandbox = Sandbox.choose(config.sandbox, state_directory(), os.environ)
    if sandbox.unprotected:
        say(sandbox.unprotected)
    project.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix="rerun-", dir=project.directory))
    try:
        runner = LocalRunner(
            scratch, config, sandbox, Pool(project.repo, scratch / "w"), Blobs(scratch / "b")
        )
        return asyncio.run(Rerun(reckoning, runner, head).all(say))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    finally:
        remove(scratch)


def _config(source: Source, head: str, trust: bool) -> Config:
    """The owner's own, with the run's commands. A fetched record does not get to choose what runs here."""
    repo, dossier = source.project.repo, source.dossier
    config = load_config(repo.root)
    if source.ledger:
        state = source.ledger.state
        return replace(state.config if state.repo else config, commands=state.commands)
    install = config.commands.get("install") or dossier.install
    if not install and not config.checks:
        install = commands_in(repo, head).get("install")
    commands = ({"install": install} if install else {}) | dossier.checks
    unknown = [
        shell_text(command) for command in commands.values() if command not in config.commands.values()
    ]
    if unknown and not trust:
        message = f"The fetched record would run what your own config does not name: {unknown!r}."
        fix = f"Read it, and if you consent: towpath verify {dossier.run} --rerun --trust"
        raise Refused("consent_needed", message, fix=fix)
    return replace(config, commands=commands)


class Rerun:
    def __init__(self, reckoning: Reckoning, runner: LocalRunner, head: str) -> None:
        self.reckoning, self.runner, self.head = reckoning, runner, head

    async def all(self, say: Callable[[str], None]) -> list[Outcome]:
        outcomes = []
        if task := asyncio.current_task():
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        try:
            for name, command in self.reckoning.dossier.checks.items():
                say(f"Running {name}: {shell_text(command)}")
                outcomes.append(await self._check(name, command))
        finally:
            await self.runner.sweep(lambda _: False)
        return outcomes

    async def _check(self, name: str, command: Command) -> Outcome:
        verdict = await self._once(name, command)
        if not verdict.passed and not verdict.receipt.incomplete:
            verdict = steady(verdict, [await self._once(name, command)])
        outcome = outcome_of(verdict)
        if verdict.is_per_test or not (cause := first_error(self.runner.blobs.text(verdict.receipt.output))):
            return outcome
        return replace(outcome, detail=f"{outcome.detail} ({cause})")

    async def _once(self, name: str, command: Command) -> Verdict:
        runner, config, reckoning = self.runner, self.runner.config, self.reckoning
        job = CheckJob(
            "check", self.head, command, config.commands.get("install"), config.limits.check_seconds
        )
        if ledger := reckoning.source.ledger:
            job = replace(job, siblings=siblings_for(ledger, self.head))
        ran = await runner.check(job)
        runner.forget(job.key)
        receipt = Receipt(
            key=job.key,
            name=name,
            scope="full",
            command=command,
            tree=runner.pool.repo.tree_of(self.head),
            environment=runner.environment,
            status=ran.status,
            seconds=ran.seconds,
            output=ran.output,
            results=ran.results,
            incomplete=ran.incomplete,
        )
        results = load_results(runner.blobs, ran.results) if ran.results else None
        return judge(name, receipt, results, reckoning.expected.get(name, 0), reckoning.excused_on_head)
