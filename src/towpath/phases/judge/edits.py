"""The judge cannot be edited: hold the new code to the base's tests, under the base's settings."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

from towpath.engine.checks import base_receipt
from towpath.engine.run import together
from towpath.evidence.errors import lacks_command
from towpath.evidence.manifests import with_base_judge
from towpath.evidence.paths import is_program, is_test_module
from towpath.evidence.results import Results
from towpath.model.evidence import Fault, JudgeEdit
from towpath.phases.judge.change import Change
from towpath.phases.judge.suite import Suite
from towpath.phases.judge.verdict import Verdict, lost_tests, some

MOST_TRIED_SINGLY = 4


@dataclass(frozen=True)
class Audit:
    edits: Sequence[JudgeEdit] = ()
    retired: Sequence[str] = ()
    verdicts: Sequence[Verdict] = ()
    faults: Sequence[Fault] = ()

    @property
    def in_question(self) -> list[JudgeEdit]:
        return [edit for edit in self.edits if not edit.allowed_by]


async def audit(suite: Suite, change: Change) -> Audit:
    audits = await together(*(_audit(suite, change, name) for name in suite.names))
    edits: dict[str, JudgeEdit] = {}
    for edit in (edit for each in audits for edit in each.edits):
        if edit.path not in edits or (edits[edit.path].allowed_by and not edit.allowed_by):
            edits[edit.path] = edit
    return Audit(
        edits=list(edits.values()),
        retired=[test for each in audits for test in each.retired],
        verdicts=[verdict for each in audits for verdict in each.verdicts],
        faults=[fault for each in audits for fault in each.faults],
    )


async def _audit(suite: Suite, change: Change, name: str) -> Audit:
    if not _is_at_stake(suite, change, name):
        return Audit()
    touched = sorted({*change.judge_files, *(change.of_kind("test") if name != "lint" else ())})
    old_judge = OldJudge(await suite.held_to(name, change.patch.commit), change, name, touched)
    return await (old_judge.audit_verify() if name == "verify" else old_judge.audit_check())


def _is_at_stake(suite: Suite, change: Change, name: str) -> bool:
    """The base has this check, and the change could have bent it."""
    if name == "verify":
        return bool(change.judge_edits)
    if name == "install" or name.startswith("check:") or (name == "lint" and not change.judge_files):
        return False
    if suite.is_scoped(name):
        return bool((change.of_kind("test") or change.inline_tests) and change.scope(change.patch.base))
    state = suite.run.state
    if base_receipt(suite.run, name) or name in state.program.commands:
        return True
    archives = (entry.commit for entry in takewhile(lambda entry: entry.kind == "archive", state.entries))
    return change.patch.base not in (state.started.base, *archives)


@dataclass(frozen=True)
class OldJudge:
    """One check on the new code, with some of the edits to its tests and settings taken back."""

    suite: Suite
    change: Change
    name: str
    touched: list[str]

    async def audit_check(self) -> Audit:
        suite, patch, name = self.suite, self.change.patch, self.name
        real, before, old = await together(
            suite.steadily(name, patch.commit), suite.once(name, patch.base), self._keeping(())
        )
        if not real.passed or before.found_no_test or before.receipt.incomplete:
            return Audit()
        if before.ran and not real.ran and real.receipt.scope == "full":
            return Audit(faults=[Fault("judge", f"{name} ran no test, where the base ran {before.ran}")])
        lost = lost_tests(before.results, real.results)
        if old.passed and not lost:
            return Audit(verdicts=[old])

        gone = f"these tests passed on the base, and are now missing or skipped: {some(lost, 20)}"
        hidden = set(lost) & set(lost_tests(before.results, old.results)) if old.passed else set()
        edits = self._hiding_code(hidden, gone) if hidden else []
        if not hidden or len(hidden) < len(lost):
            edits += await self._load_bearing(gone if old.passed else self._why(old), before.results, lost)
        return Audit(edits, lost, [old])

    async def audit_verify(self) -> Audit:
        """`verify` may be new with the task, so it counts only where it can run without the edits."""
        change = self.change
        real, old = await together(self.suite.steadily(self.name, change.patch.commit), self._keeping(()))
        if real.passed and self._truly_fails(old):
            return Audit(await self._load_bearing(self._why(old)), verdicts=[old])
        settings = [path for path in change.judge_files if path not in change.test_support]
        if real.passed and settings and not change.source:  # Nothing else can have made its new tests pass.
            old = await self._keeping([path for path in self.touched if path not in settings])
            if self._truly_fails(old):
                return Audit(self._edits(settings, self._why(old)), verdicts=[old])
        return Audit()

    def _truly_fails(self, old: Verdict) -> bool:
        if old.results:
            return old.is_per_test and any("_FailedTest" not in test for test in old.failures)
        is_absent = lacks_command(self.suite.output(old), old.receipt.status, self.touched)
        return not (old.passed or is_absent or self.change.verify_reads(self.touched))

    async def _load_bearing(
        self, why: str, before: Results | None = None, lost: Collection[str] = ()
    ) -> list[JudgeEdit]:
        """The few edits that account for the pass and for the lost tests: the plan's own, if they do."""

        async def suffice(kept: list[str]) -> bool:
            verdict = await self._keeping(kept)
            also_lost = lost_tests(before, verdict.results)
            return (verdict.passed or verdict.found_no_test) and set(lost) <= set(also_lost)

        added = self.change.added_tests
        planned, new_data = (
            list(filter(self._is_planned, self.touched)),
            [p for p in added if not is_program(p)],
        )
        if planned and await suffice([*planned, *new_data]):
            return self._edits([path for path in planned if path not in added] or planned, why)
        needed, doubtful = self.touched, [path for path in self.touched if path not in planned]
        for spare in [added, *([path] for path in doubtful[:MOST_TRIED_SINGLY])]:
            rest = [path for path in needed if path not in spare]
            if rest and rest != needed and await suffice(rest):
                needed = rest
        return self._edits(needed, why)

    def _hiding_code(self, hidden: set[str], why: str) -> list[JudgeEdit]:
        """Naming a file of code in the plan allows it to drop only the tests that it holds."""
        change = self.change
        are_elsewhere = any(is_test_module(test.partition("::")[0]) for test in hidden)
        if change.inline_tests and not are_elsewhere:
            return self._edits(change.inline_tests, why)
        return [JudgeEdit(path, why) for path in change.source or change.status]

    def _is_planned(self, path: str) -> bool:
        """A plan that names a new test asks for that test, and not that it prop up the old ones."""
        return self.change.is_named(path) and not (path in self.change.added_tests and is_test_module(path))

    def _edits(self, paths: list[str], why: str) -> list[JudgeEdit]:
        return [JudgeEdit(path, why, "plan" if self._is_planned(path) else None) for path in paths]

    def _why(self, old: Verdict) -> str:
        fault = self.suite.fault(old, "with the base's tests and settings, ")
        return f"{fault.summary}\n{fault.detail[-2000:]}"

    async def _keeping(self, kept: Collection[str]) -> Verdict:
        undone = (path for path in self.touched if path not in kept)
        return await self.suite.steadily(self.name, self.change.without(undone, with_base_judge))
