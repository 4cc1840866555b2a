"""The judge cannot be edited: hold the new code to the base's tests, under the base's settings."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from towpath.engine.checks import base_receipt
from towpath.engine.run import together
from towpath.evidence.manifests import with_base_judge
from towpath.evidence.results import Results
from towpath.model.evidence import Fault, JudgeEdit
from towpath.phases.judge.change import Change
from towpath.phases.judge.suite import Suite
from towpath.phases.judge.verdict import Verdict, lost_tests, some

TEST_MODULE = re.compile(r"(^|[._-])(test|spec)s?[._-]")


@dataclass
class Audit:
    edits: dict[str, JudgeEdit] = field(default_factory=dict)
    retired: list[str] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    @property
    def in_question(self) -> list[JudgeEdit]:
        return [edit for edit in self.edits.values() if not edit.allowed_by]


async def audit(suite: Suite, change: Change) -> Audit:
    found = Audit()
    names = [name for name in suite.names if _base_has(suite, change, name)]
    await together(*(_audit_check(suite, change, name, found) for name in names))
    return found


def _base_has(suite: Suite, change: Change, name: str) -> bool:
    state = suite.run.state
    if name in ("verify", "install") or name in state.excused or (name == "lint" and not change.judge_files):
        return False
    if suite.is_scoped(name):
        return bool((change.of_kind("test") or change.inline_tests) and suite.scope(change.patch.base))
    return bool(
        base_receipt(suite.run, name) or (name in state.commands and change.patch.base != state.started.base)
    )


async def _audit_check(suite: Suite, change: Change, name: str, found: Audit) -> None:
    touched = sorted({*change.judge_files, *(change.of_kind("test") if name != "lint" else ())})
    real, before, old_judge = await together(
        suite.steadily(name, change.patch.commit),
        suite.once(name, change.patch.base),
        suite.steadily(name, change.without(touched, with_base_judge) if touched else change.patch.commit),
    )
    if not real.passed or (before.results and not before.ran):
        return
    if before.ran and not real.ran and real.receipt.scope == "full":
        found.faults.append(Fault("judge", f"{name} ran no test, where the base ran {before.ran}"))
        return
    lost = lost_tests(before.results, real.results or Results())
    found.retired += lost
    found.verdicts.append(old_judge)
    if old_judge.passed and not lost:
        return

    if not old_judge.passed:
        fault = suite.fault(old_judge, "With the base's tests and settings, ")
        why = f"{fault.summary}\n{fault.detail[-2000:]}"
    else:
        why = f"These tests passed on the base, and are now missing or skipped: {some(lost, 20)}"
    if old_judge.passed and lost_tests(before.results, old_judge.results):  # The code itself hides them.
        suspects = change.inline_tests or change.of_kind("code") or list(change.status)
        named = [path for path in change.inline_tests if change.is_named(path)]
    else:
        suspects = touched
        named = await _named_suffice(suite, change, name, touched, before, lost)
        if named:
            suspects = named
        elif old_judge.passed:
            suspects = [path for path in touched if path not in change.added_tests] or touched
    for path in suspects:
        if path not in found.edits or found.edits[path].allowed_by:
            found.edits[path] = JudgeEdit(path, why, "plan" if path in named else None)


async def _named_suffice(
    suite: Suite, change: Change, name: str, touched: list[str], before: Verdict, lost: list[str]
) -> list[str]:
    """The edits that the plan named, if it takes no other. A new test may never prop up an old one."""
    named = [path for path in touched if change.is_named(path) and path not in change.added_tests]
    fixtures = [path for path in change.added_tests if not TEST_MODULE.search(PurePosixPath(path).name)]
    others = [path for path in touched if path not in (*named, *fixtures)]
    if not named or not others:
        return named
    verdict = await suite.steadily(name, change.without(others, with_base_judge))
    is_enough = verdict.passed or (
        verdict.results is not None and not verdict.ran and not verdict.results.failed
    )
    return named if is_enough and set(lost) <= set(lost_tests(before.results, verdict.results)) else []
