"""Deterministic tests of what a range of commits holds. One file a guard."""

from collections.abc import Iterable

from towpath.model.errors import TowpathError
from towpath.model.guards import Gap, GuardFinding, GuardResult, Name


def conclude(name: Name, findings: Iterable[GuardFinding] = (), gaps: Iterable[Gap] = ()) -> GuardResult:
    """A guard passes only if it saw everything, and found nothing."""
    findings, gaps = tuple(dict.fromkeys(findings)), tuple(dict.fromkeys(gaps))
    return GuardResult(name, "fail" if findings else "incomplete" if gaps else "pass", findings, gaps)


def gap_of(error: TowpathError) -> Gap:
    return Gap(error.problem.message, error.problem.fix)
