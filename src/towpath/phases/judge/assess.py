"""All that a patch must pass on its own base: the checks, the experiments and the review."""

import dataclasses
from collections.abc import Iterator

from msgspec.structs import replace

from towpath.model.config import Command, checks_among
from towpath.model.events import Assessed
from towpath.model.evidence import Evidence, Fault
from towpath.phases.guarding import guard
from towpath.phases.judge.change import Change
from towpath.phases.judge.examination import Examination, Known
from towpath.phases.judge.review import Hearing, Reviews
from towpath.phases.judge.suite import Suite, landed_by
from towpath.phases.judge.verdict import some


async def assess(hearing: Hearing, agent: str, *, thorough: bool = False) -> Evidence | list[Fault]:
    """No reviewer is paid for a patch that fails a quick check, unless this is to be `thorough`."""
    change, run = hearing.change, hearing.change.run
    if faults := await guard(change):
        return faults
    suite, brought = await _suite_for(change)
    examination = Examination(suite, change)
    try:
        early = await (examination.in_full() if thorough else examination.before_review())
        if early.faults and not thorough:
            return early.faults
        reviews = await hearing.hold(early.trial, early.audit.in_question)
        known = await examination.in_full()
    finally:
        await examination.close()
    if known.audit.in_question != early.audit.in_question and not (known.faults or reviews.blocking):
        reviews = await hearing.hold(known.trial, known.audit.in_question)

    evidence = replace(_evidence(suite, change, agent, known, reviews), commands=brought)
    if evidence != run.state.tasks[change.task.id].evidence:
        run.record(Assessed(change.task.id, evidence))
    return [*known.faults, *_objections(evidence)] or evidence


async def _suite_for(change: Change) -> tuple[Suite, dict[str, Command]]:
    """The checks of its own base, whatever has landed since, and those that it brings."""
    state = change.run.state
    suite = Suite.after(change.run, landed_by(state, change.patch.base), change)
    brought = await _commands_brought(change, suite.commands)
    has_scoped = any(name.endswith("_scoped") for name in suite.commands)
    wide = not has_scoped or state.tasks[change.task.id].wide or change.reaches_far
    return dataclasses.replace(suite, commands=brought | suite.commands, wide=wide), brought


async def _commands_brought(change: Change, commands: dict[str, Command]) -> dict[str, Command]:
    """In a project with no test command, the tests that a task adds become checks."""
    if "test" in commands or not (change.added_tests or change.inline_tests):
        return {}
    found = await change.run.runner.commands_of(change.patch.commit)
    if "test" in checks_among(found):
        return {name: found[name] for name in ("install", "test") if name in found and name not in commands}
    return {f"verify:{change.task.id}": change.task.verify} if change.task.verify else {}


def _evidence(suite: Suite, change: Change, agent: str, known: Known, reviews: Reviews) -> Evidence:
    assert known.trial
    verdicts = (*known.verdicts, *known.trial.verdicts, *known.audit.verdicts)
    return Evidence(
        patch=change.patch,
        agent=agent,
        proof=known.trial.grade,
        proof_note=known.trial.note,
        receipts=tuple(dict.fromkeys(verdict.receipt.key for verdict in verdicts)),
        reviewers=reviews.reviewers,
        remarks=reviews.remarks,
        judge_edits=tuple(
            replace(edit, allowed_by="reviewer") if edit.path in reviews.accepted else edit
            for edit in known.audit.edits
        ),
        outside_files=tuple(change.outside),
        retired=tuple(known.audit.retired),
        fixed=tuple(sorted({test for verdict in known.verdicts for test in verdict.green & suite.excused})),
        wide=suite.wide,
    )


def _objections(evidence: Evidence) -> Iterator[Fault]:
    if refused := [edit for edit in evidence.judge_edits if not edit.allowed_by]:
        paths, reasons = tuple(edit.path for edit in refused), dict.fromkeys(edit.why for edit in refused)
        summary = f"nobody accepted its load-bearing edit to {some(paths)}: {refused[0].why.splitlines()[0]}"
        yield Fault("judge", summary, "\n".join(reasons), paths)
    for finding in (remark.finding for remark in evidence.remarks if remark.standing == "blocking"):
        summary = f"the review found: {finding.title}" + (f" ({finding.place})" if finding.place else "")
        yield Fault("review", summary, finding.detail, (finding.path,) if finding.path else ())
