"""The project's checks, as narrow as one change allows, and not fooled by flaky tests."""

import re
import shlex
from dataclasses import dataclass, replace

from towpath.engine.checks import Check, base_receipt, results_of, run_check
from towpath.engine.run import Run, together
from towpath.evidence.errors import excerpt, first_error
from towpath.model.config import Command, checks_among, shell_text
from towpath.model.events import FlakesSeen
from towpath.model.evidence import Fault
from towpath.phases.judge.change import Change
from towpath.phases.judge.verdict import NOTHING_COLLECTED, Verdict, judge, some, tests_run
from towpath.project.globs import covers

QUICK_SECONDS = 2
SAMPLES = 5
"""How often a doubtful test runs, at most, on one tree."""
LONGEST_SCOPE = 50_000
PORT_CLASH = re.compile(r"(?i)address already in use|EADDRINUSE")


@dataclass(frozen=True)
class Suite:
    run: Run
    commands: dict[str, Command]
    change: Change | None = None
    wide: bool = True
    urgency: float = 0

    @property
    def names(self) -> list[str]:
        checks = list(checks_among(self.commands)) or ["install"] * ("install" in self.commands)
        return [*checks, *["verify"] * bool(self.change and self.change.task.verify)]

    def is_scoped(self, name: str) -> bool:
        return not self.wide and f"{name}_scoped" in self.commands

    def is_quick(self, name: str) -> bool:
        """Worth waiting for before a reviewer is paid."""
        on_base = base_receipt(self.run, name)
        return on_base is None or on_base.seconds < QUICK_SECONDS or self.is_scoped(name)

    def scope(self, commit: str) -> list[str]:
        """The changed and declared paths that exist in this commit."""
        if not self.change:
            return []
        changed, declared = self.change.status, self.change.task.files
        return [path for path in self.run.repo.files(commit) if path in changed or covers(declared, path)]

    async def once(self, name: str, commit: str, sample: int = 0) -> Verdict:
        check = self._check(name, commit, sample)
        receipt = (await run_check(self.run, check)).receipt
        results = results_of(self.run, receipt)
        if check.scope == "scoped":
            if results and not tests_run(results) and receipt.status not in (0, NOTHING_COLLECTED):
                return await replace(self, wide=True).once(name, commit, sample)  # It choked on a path.
            return judge(name, receipt, results, 0, self.run.state.excused)
        if name == "verify":
            return judge(name, receipt, results)
        on_base = base_receipt(self.run, name)
        expected = tests_run(results_of(self.run, on_base)) if on_base else 0
        return judge(name, receipt, results, expected, self.run.state.excused)

    async def steadily(self, name: str, commit: str) -> Verdict:
        """A failure that passes on the same tree is flaky, unless the change brought it."""
        first = await self.once(name, commit)
        may_pass_next_time = name != "lint" and first.receipt.incomplete in (None, "install failed")
        if first.passed or not may_pass_next_time:
            return first
        clashed = self._heed_port_clash(first)
        latest, steady, seen = first, set(first.failures), set(first.failures)
        for sample in range(1, SAMPLES):
            latest = await self.once(name, commit, sample)
            if latest.is_per_test != first.is_per_test and not latest.passed:
                return latest
            steady, seen = steady & set(latest.failures), seen | set(latest.failures)
            if not steady or not steady <= self.run.state.flaky:
                break
        if steady:
            return latest.only(steady)
        suspects = set() if clashed or first.receipt.incomplete else seen - self.run.state.flaky
        if brought := await self._brought(name, commit, suspects):
            return replace(
                first, why=f"is flaky with this change, and not without it: {some(sorted(brought))}"
            )
        if suspects:
            self.run.record(FlakesSeen(tuple(sorted(suspects))))
        return latest.only(())

    async def all(self, commit: str) -> list[Verdict]:
        return await together(*(self.steadily(name, commit) for name in self.names))

    def fault(self, verdict: Verdict, where: str = "") -> Fault:
        output = self.run.blobs.text(verdict.receipt.output)
        cause = "" if verdict.is_per_test else first_error(output)
        summary = f"{where}{verdict.name} {verdict.why}" + (f" ({cause})" if cause else "")
        return Fault("check", summary, f"$ {shell_text(verdict.receipt.command)}\n{excerpt(output)}")

    def _check(self, name: str, commit: str, sample: int) -> Check:
        task, install = self.change and self.change.task, self.commands.get("install")
        check = Check(name, "true", commit, install, "full", sample, task.id if task else None, self.urgency)
        if name == "verify" and task and task.verify:
            same = (other for other, command in checks_among(self.commands).items() if command == task.verify)
            name = next(same, name)
            return replace(
                check, name=name, command=task.verify, scope="verify" if name == "verify" else "full"
            )
        if self.is_scoped(name) and 0 < sum(map(len, paths := self.scope(commit))) < LONGEST_SCOPE:
            return replace(check, command=with_paths(self.commands[f"{name}_scoped"], paths), scope="scoped")
        return check if name == "install" else replace(check, command=self.commands[name])

    def _heed_port_clash(self, verdict: Verdict) -> bool:
        clashed = bool(PORT_CLASH.search(self.run.blobs.text(verdict.receipt.output)))
        if clashed:
            self.run.slots.size = 1
            self.run.note(
                "Checks now run one at a time, as two wanted one port. $TOWPATH_PORT is each one's own."
            )
        return clashed

    async def _brought(self, name: str, commit: str, flaky: set[str]) -> set[str]:
        """Those of these flaky tests that the change added, or that keep failing only with it."""
        if not flaky or not self.change:
            return set()
        if name == "verify" and self.change.of_kind("test") and flaky == {name}:
            return flaky
        added = "\n".join(line for line in self.change.diff.splitlines() if line.startswith("+"))
        if new := {test for test in flaky - {name} if _is_defined_in(test, added)}:
            return new
        again = flaky & await self._failures(name, commit, range(2, SAMPLES))
        return again and again - await self._failures(name, self.change.patch.base, range(SAMPLES))

    async def _failures(self, name: str, commit: str, samples: range) -> set[str]:
        verdicts = await together(*(self.once(name, commit, sample) for sample in samples))
        return {failure for verdict in verdicts for failure in verdict.failures}


def with_paths(command: Command, paths: list[str]) -> Command:
    """Each path is one argument, and none can pass for an option."""
    safe = [f"./{path}" if path.startswith(("-", "@")) else path for path in paths]
    if isinstance(command, str):
        return command.replace("{paths}", shlex.join(safe))
    return tuple(word for each in command for word in (safe if each == "{paths}" else [each]))


def _is_defined_in(test: str, source: str) -> bool:
    own_name = re.split(r"::| > |/|\.", test.partition("[")[0])[-1]
    return bool(re.search(rf"(?<!\w){re.escape(own_name)}['\"`(]", source))
