"""What the checks need beside their workspace: a database, say."""

import asyncio
import re
import time
from dataclasses import dataclass, field
from typing import Self

from towpath.engine.run import Run
from towpath.evidence.errors import first_error
from towpath.model.errors import Refused
from towpath.phases.setup.diagnosis import uses
from towpath.runners.services import start_services

FIRST_WAIT, PATIENCE = 1, 120
"""Seconds: before the first check, and in all while the checks fail."""
DATABASE = re.compile(r"(postgres\w*|mysql|mongodb|redis)://|DATABASE_URL|PGHOST|DB_HOST")


@dataclass(frozen=True)
class Services:
    """A command that has not returned is either serving or still starting. Only the checks can tell."""

    run: Run
    since: float = field(default_factory=time.monotonic)

    @classmethod
    async def start(cls, run: Run) -> Self:
        services = cls(run)
        if not run.services and (command := run.config.commands.get("services")):
            run.services = await start_services(
                command, run.repo.root, run.ledger.directory / run.state.keyed("services")
            )
            await services._wait(FIRST_WAIT)
        return services

    @property
    def may_be_starting(self) -> bool:
        return self.run.services is not None and self.run.services.alive and self._age < PATIENCE

    async def give_time(self) -> None:
        """As long again as they have had."""
        self.run.note(f"A check fails while `services` is still running. Trying for up to {PATIENCE} s.")
        await self._wait(min(self._age, PATIENCE - self._age))

    @property
    def _age(self) -> float:
        return time.monotonic() - self.since

    async def _wait(self, seconds: float) -> None:
        process = self.run.services
        assert process
        try:
            ended = await asyncio.wait_for(process.wait(), max(seconds, FIRST_WAIT))
        except TimeoutError:
            return
        if ended.status:
            cause = first_error(process.stdout.read_text(errors="replace")) or "it printed nothing"
            fix = f"Mend `services` in towpath.toml, then `towpath resume {self.run.id}`."
            message = f"The services command exited with {ended.status}: {cause}"
            raise Refused("services_failed", message, fix=fix)


def shares_a_database(run: Run) -> bool:
    settings = run.config.workspace
    copies = (path for entry in settings.copy or () for path in run.repo.root.glob(entry) if path.is_file())
    small = (path.read_text(errors="replace") for path in copies if path.stat().st_size < 100_000)
    in_sight = "services" in run.config.commands or any(map(DATABASE.search, (*settings.env, *small)))
    return in_sight and not uses(run, "TOWPATH_SLOT")
