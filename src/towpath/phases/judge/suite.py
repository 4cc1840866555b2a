"""The project's checks as they stand at one point of the branch, as narrow as one change allows."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from towpath.engine.checks import Check, base_receipt, results_of, run_check
from towpath.engine.run import Run, together
from towpath.evidence.errors import excerpt, first_error
from towpath.evidence.paths import is_test_module
from towpath.model.config import Command, checks_among, shell_text
from towpath.model.evidence import Evidence, Fault
from towpath.model.state import State
from towpath.model.tasks import Progress
from towpath.phases.judge.change import Change
from towpath.phases.judge.flakes import steady_verdict
from towpath.phases.judge.verdict import Verdict, judge, tests_run

QUICK_SECONDS = 2
LONGEST_SCOPE = 50_000
PORT_CLASH = re.compile(r"(?i)address already in use|EADDRINUSE")
ALONE = 100
"""Added to a sample's number when it runs again with no other check beside it."""


@dataclass(frozen=True)
class Suite:
    run: Run
    commands: dict[str, Command]
    change: Change | None = None
    wide: bool = True
    urgency: float = 0
    mended: frozenset[str] = frozenset()
    """What failed on the run's base, and is excused no longer."""

    @classmethod
    def after(
        cls, run: Run, work: Sequence[Evidence], change: Change | None = None, wide: bool = True
    ) -> Self:
        """For a tree that holds this work: with the checks that it brought, and none that came later."""
        mended = frozenset(test for evidence in work for test in evidence.fixed)
        own = {f"check:{n}": command for n, command in enumerate(change.task.checks if change else (), 1)}
        return cls(run, run.state.commands_with(work) | own, change, wide, mended=mended)

    @property
    def names(self) -> list[str]:
        checks = list(checks_among(self.commands)) or ["install"] * ("install" in self.commands)
        return [*checks, *["verify"] * bool(self.change and self.change.task.verify)]

    @property
    def excused(self) -> set[str]:
        return set(self.run.state.base.failing if self.run.state.base else ()) - self.mended

    def is_scoped(self, name: str) -> bool:
        return not self.wide and f"{name}_scoped" in self.commands

    def is_quick(self, name: str) -> bool:
        """Worth waiting for before a reviewer is paid."""
        on_base = base_receipt(self.run, name)
        return on_base is None or on_base.seconds < QUICK_SECONDS or self.is_scoped(name)

    async def once(self, name: str, commit: str, sample: int = 0) -> Verdict:
        for check in self._narrowest_first(name, commit, sample):
            verdict = await self._verdict(name, check)
            if verdict.passed or not verdict.found_no_test:  # Else the runner choked on a path.
                break
        if verdict.red and sample < ALONE and PORT_CLASH.search(self.output(verdict)):
            self.run.slots.size = 1
            self.run.note("Checks now run one at a time, as two wanted one port. Each has its $TOWPATH_PORT.")
            return await self.once(name, commit, sample + ALONE)
        return verdict

    async def steadily(self, name: str, commit: str) -> Verdict:
        return await steady_verdict(self.run, self.change, partial(self.once, name), commit)

    async def all(self, commit: str) -> list[Verdict]:
        return await together(*(self.steadily(name, commit) for name in self.names))

    async def held_to(self, name: str, commit: str) -> Self:
        """For an experiment on that commit: what the commit itself mends is no longer excused."""
        if not self.excused:
            return self
        real = await self.steadily(name, commit)
        mended = real.green if real.receipt.scope == "scoped" else self.excused - real.red
        return replace(self, mended=self.mended | mended)

    def output(self, verdict: Verdict) -> str:
        return self.run.blobs.text(verdict.receipt.output)

    def transcript(self, verdict: Verdict) -> str:
        return f"$ {shell_text(verdict.receipt.command)}\n{excerpt(self.output(verdict))}"

    def fault(self, verdict: Verdict, where: str = "") -> Fault:
        cause = "" if verdict.is_per_test else first_error(self.output(verdict))
        summary = f"{where}{verdict.name} {verdict.why}" + (f" ({cause})" if cause else "")
        return Fault("check", summary, self.transcript(verdict))

    async def _verdict(self, name: str, check: Check) -> Verdict:
        receipt = (await run_check(self.run, check)).receipt
        on_base = base_receipt(self.run, name) if check.scope == "full" else None
        expected = tests_run(results_of(self.run, on_base)) if on_base else 0
        excused = self._excused_from_verify() if name == "verify" else self.excused
        return judge(name, receipt, results_of(self.run, receipt), expected, excused)

    def _excused_from_verify(self) -> set[str]:
        """Old failures that `verify` only sweeps up, if the proof has something else to go by."""
        change, excused = self.change, self.excused
        if not (change and excused):
            return set()
        if not (
            change.task.refactor or (change.of_kind("test") and change.source and not change.inline_tests)
        ):
            return set()
        return {test for test in excused if not change.verify_names(test.partition("::")[0])}

    def _narrowest_first(self, name: str, commit: str, sample: int) -> Iterator[Check]:
        change, install = self.change, self.commands.get("install")
        command = (change and change.task.verify) if name == "verify" else self.commands[name]
        assert command
        task = change.task.id if change else None
        full = Check(name, command, commit, install, "full", sample, task, self.urgency)
        if change and self.is_scoped(name):
            for paths in (scope := change.scope(commit), list(filter(is_test_module, scope))):
                if 0 < sum(map(len, paths)) < LONGEST_SCOPE:
                    narrow = with_paths(self.commands[f"{name}_scoped"], paths)
                    yield replace(full, command=narrow, scope="scoped")
        if name == "verify":  # It shares its receipt with a check that is the same command.
            same = [other for other, its in checks_among(self.commands).items() if its == command]
            yield replace(full, name=same[0]) if same else replace(full, scope="verify")
        else:
            yield replace(full, command="true") if name == "install" else full


def tasks_in(state: State, commit: str) -> list[Progress]:
    """Those that this commit of the branch holds."""
    commits = [entry.commit for entry in state.entries]
    held = state.entries[: commits.index(commit) + 1] if commit in commits else []
    return [state.tasks[entry.task] for entry in held if entry.task]


def landed_by(state: State, commit: str) -> list[Evidence]:
    return [progress.evidence for progress in tasks_in(state, commit) if progress.evidence]


def with_paths(command: Command, paths: list[str]) -> Command:
    """Each path is one argument, and none can pass for an option."""
    safe = [f"./{path}" if path.startswith(("-", "@")) else path for path in paths]
    if isinstance(command, str):
        return command.replace("{paths}", shlex.join(safe))
    return tuple(word for each in command for word in (safe if each == "{paths}" else [each]))
