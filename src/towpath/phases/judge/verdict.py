"""What a receipt means."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from towpath.evidence.results import Results
from towpath.model.evidence import Receipt

NOTHING_COLLECTED = 5
"""The exit status of pytest and unittest when there is no test to run."""
UNNAMED = "unnamed test"


@dataclass(frozen=True)
class Verdict:
    name: str
    receipt: Receipt
    results: Results | None
    failures: tuple[str, ...] = ()
    """The tests to blame, or else the check's own name."""
    why: str = ""

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def ran(self) -> int:
        return tests_run(self.results)

    @property
    def found_no_test(self) -> bool:
        """A runner spoke, and had nothing to run."""
        return self.results is not None and not self.ran

    @property
    def is_per_test(self) -> bool:
        return self.failures != (self.name,)

    @property
    def green(self) -> set[str]:
        """What passed with no excuse: tests, and the check itself if it ran in full."""
        is_whole = self.receipt.scope == "full" and self.receipt.status == 0
        return {*with_outcome(self.results, "passed"), *[self.name] * is_whole}

    @property
    def red(self) -> set[str]:
        """What failed, excused or not."""
        return {*with_outcome(self.results, "failed"), *[self.name] * bool(self.receipt.status)}

    def only(self, failures: Collection[str]) -> "Verdict":
        kept = tuple(failure for failure in self.failures if failure in failures)
        return replace(self, failures=kept, why=f"failed: {some(kept)}" if self.is_per_test else self.why)


def tests_run(results: Results | None) -> int:
    return results.passed + results.failed if results else 0


def with_outcome(results: Results | None, outcome: str) -> list[str]:
    return [test for test, ended in results.tests.items() if ended == outcome] if results else []


def names_every_test(results: Results) -> bool:
    return len(with_outcome(results, "passed")) == results.passed


def judge(
    name: str, receipt: Receipt, results: Results | None, expected: int = 0, excused: Collection[str] = ()
) -> Verdict:
    """`expected` is how many tests the base ran. Absent is never a pass, whatever is excused."""

    def failed(why: str) -> Verdict:
        return Verdict(name, receipt, results, (name,), why)

    ran, failing = tests_run(results), with_outcome(results, "failed")
    if receipt.incomplete:
        return failed(f"is incomplete: {receipt.incomplete}")
    if expected and not ran:
        return failed(f"ran no test (exit status {receipt.status}), where the base ran {expected}")
    if results and not ran and receipt.status in (0, NOTHING_COLLECTED):
        return failed("ran no test") if name == "verify" else Verdict(name, receipt, results)
    if name in excused:
        return Verdict(name, receipt, results)
    if new := tuple(test for test in failing if test not in excused):
        return Verdict(name, receipt, results, new, f"failed: {some(new)}")
    if results and results.failed > len(failing):
        return failed(f"failed {results.failed} tests")
    if receipt.status and not failing:
        return failed(f"exited with {receipt.status}")
    return Verdict(name, receipt, results)


def lost_tests(before: Results | None, after: Results | None) -> list[str]:
    """Those that passed, and are now missing or skipped. Where a runner names none, counts have to do."""
    if not before:
        return []
    after = after or Results()
    if names_every_test(before) and (with_outcome(after, "passed") or not after.passed):
        passed = with_outcome(before, "passed")
        return [test for test in passed if after.tests.get(test, "skipped") == "skipped"]
    fewer = max(before.passed - tests_run(after), after.skipped - before.skipped)
    return [f"{UNNAMED} {number + 1}" for number in range(fewer)]


def some(names: Iterable[str], most: int = 5) -> str:
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")
