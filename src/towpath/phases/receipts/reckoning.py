"""Work out again what a dossier's receipts mean, from their statuses and their stored results."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from towpath.model.config import Command
from towpath.model.dossier import Outcome, Step
from towpath.model.evidence import Receipt
from towpath.phases.judge.verdict import Verdict, judge, some, tests_run
from towpath.phases.receipts.source import Source


class Reckoning:
    def __init__(self, source: Source) -> None:
        self.source, self.dossier = source, source.dossier
        self.damage = {key: source.damage(receipt) for key, receipt in self.dossier.receipts.items()}
        self._trials: dict[tuple[str, Command], list[Receipt]] = defaultdict(list)
        for key, receipt in self.dossier.receipts.items():
            if not self.damage[key]:
                self._trials[receipt.tree, receipt.command].append(receipt)
        on_base = {
            name: judge(name, cited, source.results(cited))
            for name, key in self.dossier.on_base.items()
            if (cited := self.dossier.receipts.get(key))
            and cited.tree == self.dossier.base_tree
            and not self.damage[key]
        }
        self.expected = {name: tests_run(verdict.results) for name, verdict in on_base.items()}
        seen_to_fail = {name for v in on_base.values() if not v.passed for name in (v.name, *v.failures)}
        self.excused = seen_to_fail.intersection(self.dossier.already_failing)
        landed = (case.evidence for case in self.dossier.cases.values() if case.status == "landed")
        self.excused_on_head = self.excused.difference(*(each.fixed for each in landed if each))

    def in_full(self, name: str, tree: str) -> Outcome:
        """Only the check's whole command on this very tree counts, whatever a receipt calls itself."""
        command = self.dossier.checks[name]
        if not (receipts := self._trials.get((tree, command))):
            return Outcome(name, command, False, "has no sound receipt for its whole command")
        return outcome_of(self._steadily(name, receipts[-1], self.excused_on_head))

    def faults(self, step: Step) -> Iterator[str]:
        """Why a task's commit is not covered: by the verdicts on its patch, and the receipts on its tree."""
        case = self.dossier.cases.get(step.task or "")
        if not case or not (evidence := case.evidence):
            yield f"there is no verdict on {step.task}"
            return
        if case.depth != "none" and not evidence.reviewers:
            yield "it was never reviewed"
        yield from (
            f"a finding blocks it: {r.finding.title}" for r in evidence.remarks if r.standing == "blocking"
        )
        yield from (f"nobody allowed its edit to {e.path}" for e in evidence.judge_edits if not e.allowed_by)
        if step.receipts is None or (self.dossier.on_base and not step.receipts):
            yield "its tree was never checked"
        for key in dict.fromkeys((*(step.receipts or ()), *evidence.receipts)):
            if not (receipt := self.dossier.receipts.get(key)):
                yield f"the receipt {key} is missing"
            elif self.damage[key]:
                yield f"the receipt of {receipt.name} is unsound"
            elif key not in (step.receipts or ()):
                continue  # An experiment, which may well have had to fail.
            elif receipt.tree != step.tree:
                yield f"the receipt of {receipt.name} is for another tree"
            elif not (verdict := self._steadily(receipt.name, receipt, self.excused)).passed:
                yield f"{receipt.name} {verdict.why}"

    def _steadily(self, name: str, receipt: Receipt, excused: Collection[str]) -> Verdict:
        """A failure counts as flaky only where a repeat shows it."""
        is_whole = receipt.command == self.dossier.checks.get(name)
        expected = self.expected.get(name, 0) if is_whole else 0

        def verdict_on(each: Receipt) -> Verdict:
            return judge(name, each, self.source.results(each), expected, excused)

        verdict = verdict_on(receipt)
        if verdict.passed or receipt.incomplete:
            return verdict
        repeats = self._trials[receipt.tree, receipt.command]
        return steady(
            verdict, [verdict_on(each) for each in repeats if each.environment == receipt.environment]
        )


def steady(verdict: Verdict, repeats: list[Verdict]) -> Verdict:
    """Its failures, less those that a repeat did without."""
    telling = (set(r.failures) for r in repeats if r.passed or (r.is_per_test and verdict.is_per_test))
    return verdict.only(set(verdict.failures).intersection(*telling))


def outcome_of(verdict: Verdict) -> Outcome:
    receipt, results = verdict.receipt, verdict.results
    detail = verdict.why
    if verdict.passed:
        failed = [test for test, ended in results.tests.items() if ended == "failed"] if results else []
        detail = f"passed{f' {results.passed} of {verdict.ran} tests' if results else ''}"
        if failed or receipt.status:
            detail = f"has no new failure; flaky or failing before: {some(failed) or verdict.name}"
    return Outcome(verdict.name, receipt.command, verdict.passed, detail)
