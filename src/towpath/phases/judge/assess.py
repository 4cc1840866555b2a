"""All that a patch must pass on its own base: the checks, the experiments and the review."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from towpath.engine.run import abandon
from towpath.model.config import Command, checks_among
from towpath.model.events import Assessed
from towpath.model.evidence import Evidence, Fault, JudgeEdit
from towpath.phases.judge.change import Change
from towpath.phases.judge.edits import Audit, audit
from towpath.phases.judge.proof import Trial, prove
from towpath.phases.judge.review import Hearing, Reviews
from towpath.phases.judge.suite import Suite
from towpath.phases.judge.verdict import Verdict, with_outcome


async def assess(hearing: Hearing, agent: str, *, thorough: bool = False) -> Evidence | list[Fault]:
    """No reviewer is paid for a patch that fails a quick check, unless this is to be `thorough`."""
    change, run = hearing.change, hearing.change.run
    brought = await _commands_brought(change)
    commands = brought | run.state.commands
    has_scoped = any(name.endswith("_scoped") for name in commands)
    wide = not has_scoped or run.state.tasks[change.task.id].wide or change.reaches_far
    suite = Suite(run, commands, change, wide)

    checks = {name: asyncio.ensure_future(suite.steadily(name, change.patch.commit)) for name in suite.names}
    proof, audited = asyncio.ensure_future(prove(suite, change)), asyncio.ensure_future(audit(suite, change))
    try:
        quick = [await check for name, check in checks.items() if suite.is_quick(name)]
        faults = _failed(suite, quick)
        if faults and not thorough:
            return faults
        all_quick = len(quick) == len(checks)
        may_need_consent = not all(map(change.is_named, (*change.judge_files, *change.edited_tests)))
        trial = await proof if all_quick or change.task.verify or not change.of_kind("test") else None
        known = await audited if all_quick or may_need_consent else Audit()
        faults = [*known.faults, *(trial.faults if trial else ())]
        if faults and not thorough:
            return faults

        reviews = await hearing.hold(trial, known.in_question)
        verdicts, trial, found = [await check for check in checks.values()], await proof, await audited
    finally:
        await abandon(*checks.values(), proof, audited)

    faults = [*_failed(suite, verdicts), *found.faults, *trial.faults]
    if not faults and not _objections(reviews) and found.in_question != known.in_question:
        reviews = await hearing.hold(trial, found.in_question)
    edits = [
        replace(e, allowed_by="reviewer") if e.path in reviews.accepted else e for e in found.edits.values()
    ]
    evidence = replace(
        _evidence(suite, change, agent, verdicts, trial, found, reviews),
        judge_edits=tuple(edits),
        commands=brought,
    )
    if evidence != run.state.tasks[change.task.id].evidence:
        run.record(Assessed(change.task.id, evidence))
    return [*faults, *_unaccepted(edits), *_objections(reviews)] or evidence


async def _commands_brought(change: Change) -> dict[str, Command]:
    """In a project with no test command, the tests that a task adds become checks."""
    commands, task = change.run.state.commands, change.task
    if "test" in commands or not change.added_tests:
        return {}
    found = await change.run.runner.commands_of(change.patch.commit)
    if "test" in checks_among(found):
        return {name: found[name] for name in ("install", "test") if name in found and name not in commands}
    return {f"verify:{task.id}": task.verify} if task.verify else {}


def _evidence(
    suite: Suite,
    change: Change,
    agent: str,
    verdicts: list[Verdict],
    trial: Trial,
    found: Audit,
    reviews: Reviews,
) -> Evidence:
    passing = {test for verdict in verdicts for test in with_outcome(verdict.results, "passed")}
    for verdict in (verdict for verdict in verdicts if verdict.receipt.scope == "full"):
        if verdict.receipt.status == 0:
            passing.add(verdict.name)
    return Evidence(
        patch=change.patch,
        agent=agent,
        proof=trial.grade,
        proof_note=trial.note,
        receipts=tuple(dict.fromkeys(v.receipt.key for v in (*verdicts, *trial.verdicts, *found.verdicts))),
        reviewers=reviews.reviewers,
        remarks=reviews.remarks,
        outside_files=tuple(change.outside),
        retired=tuple(found.retired),
        fixed=tuple(sorted(passing & suite.run.state.excused)),
        wide=suite.wide,
    )


def _failed(suite: Suite, verdicts: Sequence[Verdict]) -> list[Fault]:
    by_output = {verdict.receipt.output: verdict for verdict in reversed(verdicts) if not verdict.passed}
    return [suite.fault(verdict) for verdict in reversed(by_output.values())]


def _unaccepted(edits: Sequence[JudgeEdit]) -> list[Fault]:
    refused = [edit for edit in edits if not edit.allowed_by]
    if not refused:
        return []
    paths = tuple(edit.path for edit in refused)
    summary = f"it passes only through edits to the checks that nobody accepted: {', '.join(paths)}"
    return [Fault("judge", summary, "\n".join(dict.fromkeys(edit.why for edit in refused)), paths)]


def _objections(reviews: Reviews) -> list[Fault]:
    return [
        Fault(
            "review",
            f"the review found: {remark.finding.title}"
            + (f" ({remark.finding.place})" if remark.finding.place else ""),
            remark.finding.detail,
            tuple(filter(None, [remark.finding.path])),
        )
        for remark in reviews.remarks
        if remark.standing == "blocking"
    ]
