"""What happened to each test, read from a run's output."""

from collections import Counter
from collections.abc import Iterable, Sequence

from towpath.evidence.errors import plain
from towpath.evidence.formats import (
    WORST_FIRST,
    Outcome,
    Tally,
    cargo,
    go,
    javascript,
    node,
    pytest,
    unittest,
)
from towpath.evidence.formats import junit as junit_format
from towpath.model import Record

RUNNERS = (pytest, unittest, node, cargo, go, javascript)

REPORTING_ENV = {
    # `-r` names each test unless the command has its own; from pytest 8, the setting does so even then.
    # The last two keep a test that already fails from stopping those behind it.
    "PYTEST_ADDOPTS": "-rap -o verbosity_test_cases=1 --continue-on-collection-errors --maxfail=0",
    # Else what a test printed comes out later, in the middle of another test's name.
    "PYTHONUNBUFFERED": "1",
    "GOFLAGS": "-v",
}


class Results(Record, frozen=True):
    tests: dict[str, Outcome] = {}
    """The tests that the output names. The totals may count more."""
    passed: int = 0
    failed: int = 0
    skipped: int = 0


def read_results(output: str, junit: Sequence[bytes] = (), root: str = "") -> Results | None:
    """None if no runner spoke. `root`, the workspace's path, is taken out of ids that hold it."""
    text = plain(output)
    printed = _combined((runner.read(text) for runner in RUNNERS), root)
    reported = _combined([junit_format.read(junit)], root) if junit else None
    if printed and reported and printed.failed > reported.failed:  # The reports are not the whole story.
        failures = {test: outcome for test, outcome in printed.tests.items() if outcome == "failed"}
        return Results(reported.tests | failures, reported.passed, printed.failed, reported.skipped)
    return reported or printed


def _combined(readings: Iterable[Tally | None], root: str) -> Results | None:
    tallies = [tally for tally in readings if tally]
    if not tallies:
        return None
    together = Tally()
    for tally in tallies:
        named: Counter[Outcome] = Counter()
        for test, outcome in tally.tests():
            together.mention(test.replace(f"{root}/", "") if root else test, outcome)
            named[outcome] += 1
        for outcome in WORST_FIRST:
            together.totals[outcome] += max(named[outcome], tally.totals[outcome])
    totals = together.totals
    return Results(dict(together.tests()), totals["passed"], totals["failed"], totals["skipped"])
