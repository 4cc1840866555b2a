"""A test must notice the change: run it on mutants from which the work is missing."""

from dataclasses import dataclass, field

from towpath.evidence.errors import lacks_command
from towpath.evidence.hollow import asks_for_a_name, hollow, import_failure
from towpath.evidence.manifests import with_new_dependencies
from towpath.model.evidence import Fault, Proof
from towpath.phases.judge.change import Change
from towpath.phases.judge.suite import Suite
from towpath.phases.judge.verdict import Verdict


@dataclass(frozen=True)
class Trial:
    grade: Proof
    note: str
    verdicts: tuple[Verdict, ...] = ()
    faults: tuple[Fault, ...] = ()


async def prove(suite: Suite, change: Change) -> Trial:
    task, name = change.task, "verify" if change.task.verify else "test"
    work = [path for path in change.status if path not in change.test_support]
    if set(change.kinds.values()) == {"docs"}:
        return Trial("docs", "Documentation alone needs no proof.")
    if not task.verify and (task.refactor or name not in suite.names or not change.of_kind("test")):
        return Trial("unproven", "It has no verify command, and no test of its own was seen to need it.")
    if all(change.kinds[path] == "docs" for path in work):
        return Trial("unproven", "Only tests changed, so there is no work to take away.")

    mutants = Mutants(await suite.held_to(name, change.patch.commit), change, name, work)
    trial = await (mutants.must_pass() if task.refactor else mutants.must_fail())
    if not (await suite.steadily(name, change.patch.commit)).passed:
        return Trial("unproven", f"{name} fails with the change.", trial.verdicts)
    return trial


@dataclass
class Mutants:
    suite: Suite
    change: Change
    name: str
    work: list[str]
    verdicts: list[Verdict] = field(default_factory=list)

    async def must_pass(self) -> Trial:
        old = await self.suite.steadily(self.name, self._without(self.work))
        if old.passed:
            return Trial("proven", "verify passes before and after.", (old,))
        fault = self.suite.fault(old, "this is a refactor, yet on the old code ")
        return Trial("unproven", "verify fails on the old code.", (old,), (fault,))

    async def must_fail(self) -> Trial:
        mutant = await self._try(self._without(self.work))
        if self._is_blind(mutant):
            return self._unnoticed("without the change")
        if self._rewrites_its_judge:
            mutant = await self._try(self._without(self.change.source))
            if self._is_blind(mutant):
                return self._unnoticed("with its edits to the checks and none of its code")
        output = self.suite.output(mutant)
        if mutant.receipt.incomplete or lacks_command(output, mutant.receipt.status, self.work):
            return self._graded("weak", f"Without the change, {self.name} cannot even run.")
        if import_failure(output) or asks_for_a_name(output):
            return await self._hollowed()
        return self._graded("proven", f"Without the change, {self.name} {mutant.why}.")

    async def _hollowed(self) -> Trial:
        change = self.change
        python = (path for path in change.source if path.endswith(".py") and change.status[path] != "D")
        emptied = {path: hollow(change.before(path), change.after(path) or b"") for path in python}
        if any(emptied.values()):
            mutant = await self._try(change.variant(change.repo.tree_of(change.patch.commit), emptied))
            if self._is_blind(mutant):
                return self._unnoticed("with the new functions emptied")
            if not mutant.receipt.incomplete and not import_failure(self.suite.output(mutant)):
                return self._graded("proven", f"With the new functions emptied, {self.name} {mutant.why}.")
        return self._graded("weak", f"Without the change, {self.name} fails only because a name is missing.")

    @property
    def _rewrites_its_judge(self) -> bool:
        """Then the first mutant may have failed for want of those edits, and not of the code."""
        change = self.change
        edits = [path for path in change.judge_files if path in self.work]
        return bool(edits and change.source) and not change.verify_reads(edits)

    def _is_blind(self, mutant: Verdict) -> bool:
        return mutant.passed or (mutant.found_no_test and not import_failure(self.suite.output(mutant)))

    def _unnoticed(self, how: str) -> Trial:
        """It goes back only if the plan promised a test, and tests can be told from the code."""
        change, note = self.change, f"{self.name} also passes {how}"
        is_entangled = change.inline_tests and not any(map(change.verify_names, change.of_kind("test")))
        if not change.task.verify or not change.source or is_entangled:
            return self._graded("unproven", f"{note}.")
        shown = self.suite.transcript(self.verdicts[-1])
        return self._graded(
            "unproven", f"{note}.", Fault("proof", f"{note}, so no test notices the work", shown)
        )

    def _without(self, paths: list[str]) -> str:
        return self.change.without(paths, with_new_dependencies)

    async def _try(self, commit: str) -> Verdict:
        """A failure proves nothing if the tests that failed are known to be flaky."""
        verdict = await self.suite.once(self.name, commit)
        if set(verdict.failures) <= self.suite.run.state.flaky:
            verdict = await self.suite.steadily(self.name, commit)
        self.verdicts.append(verdict)
        return verdict

    def _graded(self, grade: Proof, note: str, *faults: Fault) -> Trial:
        return Trial(grade, note, tuple(self.verdicts), faults)
