"""A failure that passes on the same tree is flaky, and no coder's business unless the change brought it."""

import re
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from towpath.engine.run import Run, together
from towpath.model.events import FlakesSeen
from towpath.phases.judge.change import Change
from towpath.phases.judge.verdict import Verdict, names_every_test, some

Sampler = Callable[[str, int], Coroutine[Any, Any, Verdict]]
"""Runs one check on a commit. Each sample number is a run of its own."""

SAMPLES = 5
"""How often a doubtful test runs with a change, at most. It may run twice as often without."""


async def steady_verdict(run: Run, change: Change | None, sample: Sampler, commit: str) -> Verdict:
    """Only what fails every time counts. A test that is known to be flaky gets more tries than others."""
    first = await sample(commit, 0)
    may_pass_next_time = first.name != "lint" and first.receipt.incomplete in (None, "install failed")
    if first.passed or not may_pass_next_time:
        return first
    latest, always, ever = first, set(first.failures), set(first.failures)
    for number in range(1, SAMPLES):
        latest = await sample(commit, number)
        if latest.is_per_test != first.is_per_test and not latest.passed:
            return latest
        always, ever = always & set(latest.failures), ever | set(latest.failures)
        if not always or not always <= run.state.flaky:
            break
    if always:
        return latest.only(always)
    suspects = set() if first.receipt.incomplete else ever - run.state.flaky
    if suspects and change and (brought := await _brought(change, sample, commit, first, suspects)):
        why = f"is flaky with this change, and not without it: {some(sorted(brought))}"
        return replace(first, why=why)
    if news := suspects - run.state.flaky:
        run.record(FlakesSeen(tuple(sorted(news))))
    return latest.only(())


async def _brought(change: Change, sample: Sampler, commit: str, first: Verdict, flaky: set[str]) -> set[str]:
    """Those that the change added, and those that fail again with it but are steady on its base."""
    if not first.is_per_test and first.receipt.scope == "verify" and change.of_kind("test"):
        return flaky
    on_base = await sample(change.patch.base, 0)
    if added := {test for test in flaky - {first.name} if _is_new(test, on_base, change)}:
        return added
    repeats = await together(*(sample(commit, number) for number in range(2, SAMPLES)))
    blamed = flaky & {failure for verdict in repeats for failure in verdict.failures}
    for number in range(1, 2 * SAMPLES):
        if blamed:
            blamed -= on_base.red ^ (await sample(change.patch.base, number)).red
    return blamed


def _is_new(test: str, on_base: Verdict, change: Change) -> bool:
    if on_base.results and names_every_test(on_base.results):
        return test not in on_base.results.tests
    own_name = re.split(r"::| > |/|\.", test.partition("[")[0])[-1]
    return bool(re.search(rf"(?m)^\+.*(?<!\w){re.escape(own_name)}['\"`(]", change.diff))
