"""One runner for each repository, which together answer for every job of the run."""

from collections.abc import Callable, Mapping

from towpath.model.config import Command
from towpath.model.jobs import CheckJob, CheckOutput, TurnJob, TurnOutput
from towpath.runners import Desk, Runner, Watcher


class OneOfSeveral:
    """Their workspaces are in one pool, so any of them can sweep it."""

    def __init__(self, runners: Mapping[str | None, Runner], repo: str | None) -> None:
        self.runners, self.own = runners, runners[repo]
        self.environment = self.own.environment

    async def turn(self, job: TurnJob, watch: Watcher, desk: Desk) -> TurnOutput:
        return await self.runners[job.repo].turn(job, watch, desk)

    async def check(self, job: CheckJob) -> CheckOutput:
        return await self.own.check(job)

    async def commands_of(self, commit: str) -> dict[str, Command]:
        return await self.own.commands_of(commit)

    def stop(self, key: str) -> None:
        for runner in self.runners.values():
            runner.stop(key)

    def forget(self, key: str) -> None:
        for runner in self.runners.values():
            runner.forget(key)

    async def sweep(self, keep: Callable[[str], bool]) -> None:
        await self.own.sweep(keep)
