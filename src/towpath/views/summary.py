"""Where a run stands: the outcome, what to look at, and the next commands."""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins

from towpath.model.events import OVER
from towpath.model.state import State
from towpath.model.tasks import Progress, Status
from towpath.views import columns, counted, duration, one_line
from towpath.views.actions import action_lines, errand_data
from towpath.views.decisions import decision_data, not_by_the_owner, open_decision
from towpath.views.final_review import review_data, review_lines
from towpath.views.loops import loop_data, loop_lines
from towpath.views.plan_review import plan_review_data, plan_review_lines
from towpath.views.program import milestone_data, milestone_lines
from towpath.views.ratchet import ratchet_data, ratchet_lines
from towpath.views.repositories import repositories_data, repositories_lines, steps_elsewhere
from towpath.views.shipping import shipping_data, shipping_lines
from towpath.views.team import team_data, team_lines

OUTCOMES = {"failed": "failed", "cancelled": "was cancelled", "interrupted": "was interrupted"}


def summary_data(state: State, run_state: str) -> dict[str, Any]:
    spent = state.accounts.spent
    commits = {entry.task: entry.commit for line in state.lines for entry in line.entries}
    tasks = [
        {
            "id": name,
            "title": progress.task.title,
            "state": status,
            "reason": reason,
            "attempts": progress.attempts,
            "commit": commits.get(name) or state.program.left_behind.get(name),
            "proof": progress.evidence.proof if progress.evidence and status == "landed" else None,
            "work": unlanded_work(state, progress),
        }
        for (name, (status, reason)), progress in zip(
            state.standings().items(), state.tasks.values(), strict=True
        )
    ]
    return {
        "run": state.id,
        "state": run_state,
        "goal": one_line(state.started.goal),
        "branch": state.started.branch if state.started.makes_branch else None,
        "under_review": state.started.under_review,
        "base": state.started.base,
        "plan_file": _plan_file(state, run_state),
        "head": state.started.under_review or state.tip,
        "spent_usd": round(spent.usd, 6),
        "budget_usd": state.ceiling,
        "unpriced_turns": spent.unpriced,
        "tasks": tasks,
        "decisions": [decision_data(state.id, asked) for asked in state.decisions.values()],
        "shipping": shipping_data(state),
        "repositories": repositories_data(state),
        "pending_changes": to_builtins(state.discussion.pending),
        "plan_review": plan_review_data(state),
        "final_review": review_data(state),
        "milestones": milestone_data(state),
        **loop_data(state),
        "actions": [errand_data(state, errand) for errand in state.errands.values()],
        "team": team_data(state),
        "eval": ratchet_data(state.ratchet),
        "flaky": sorted(state.flaky),
        "notes": [note.text for note in state.notes],
        "stopped_by": to_builtins(state.stop.problem) if state.stop else None,
    }


def summary(state: State, run_state: str) -> list[str]:
    standings = state.standings()
    rows = [_task_row(state.tasks[name], *standing) for name, standing in standings.items()]
    if state.started.under_review:
        rows = [row[-1:] for row in rows if row[-1]]
    sections = [
        [headline(state, run_state), *(f"  {line}" for line in columns(rows))],
        _titled("Milestones:", milestone_lines(state)),
        _titled("Plan review:", list(plan_review_lines(state))),
        _titled("Final review:", list(review_lines(state))),
        _titled("Repositories:", repositories_lines(state)),
        list(loop_lines(state)),
        list(ratchet_lines(state.ratchet)),
        _titled("Outside actions:", action_lines(state)),
        _titled("Team:", team_lines(state)),
        _titled("Shipping:", list(shipping_lines(state))),
        _titled("Worth a look:", [one_line(line, 600) for line in worth_a_look(state)]),
        *(open_decision(state.id, asked) for asked in state.open_decisions),
        problem_lines(state),
        _titled("Next:", columns([list(step) for step in dict.fromkeys(next_steps(state, run_state))])),
    ]
    return [line for section in sections if section for line in ("", *section)][1:]


def headline(state: State, run_state: str) -> str:
    tally = Counter(status for status, _ in state.standings().values())
    counts = [f"{tally.pop('landed', 0)} of {counted(len(state.tasks), 'task')} landed"] * bool(state.tasks)
    counts += [f"{number} {status}" for status, number in tally.items()]
    outcome = OUTCOMES.get(run_state, f"is {run_state}") + (f": {', '.join(counts)}" if counts else "")
    spent = f"Spent: {state.accounts.spent}, of ${state.ceiling:g}"
    if head := state.started.under_review:
        outcome = {"done": "passed", "failed": "did not pass"}.get(run_state, f"is {run_state}")
        return f"Review {state.id} of {state.started.base[:12]}..{head[:12]} {outcome}. {spent}."
    return f"Run {state.id} {outcome}. {spent}. Time: {duration(state.changed_at - state.started_at)}."


def problem_lines(state: State) -> list[str]:
    problem = state.stop and state.stop.problem
    return [f"{problem.code}: {problem.message}", f"  {problem.fix}"] if problem else []


def unlanded_work(state: State, progress: Progress) -> str | None:
    return (
        state.work_ref(progress.id, progress.work_serial)
        if progress.work and progress.status != "landed"
        else None
    )


def worth_a_look(state: State) -> Iterator[str]:
    for progress in state.tasks.values():
        if ref := unlanded_work(state, progress):
            yield f"{progress.id}: its work is kept under {ref}"
        if progress.reply and progress.reply.denials:
            yield f"{progress.id}: the coder was refused {', '.join(progress.reply.denials)}"
        if (progress.status == "landed" or state.started.under_review) and (evidence := progress.evidence):
            for edit in evidence.judge_edits:
                who = f"the {edit.allowed_by}" if edit.allowed_by else "nobody"
                yield f"{progress.id}: {who} allowed a load-bearing edit to {edit.path}"
            for remark in evidence.remarks:
                finding = remark.finding
                yield f"{progress.id}: {remark.standing} ({finding.kind}): {finding.title} {finding.place}"
    for entry in (entry for entry in state.entries if entry.is_owners):
        yield f"Commit {entry.commit[:12]} is your own."
    for name, change in state.discussion.pending.items():
        yield f"The change that {name} calls for is pending: {change.title}"
    if state.flaky:
        yield f"Flaky, and held against no task: {', '.join(sorted(state.flaky))}"
    if failing := state.excused:
        yield f"Failed before the run, and not seen to pass since: {', '.join(sorted(failing))}"
    if (
        state.base
        and state.entries
        and not any(name.startswith(("test", "verify:")) for name in state.commands)
    ):
        yield "The project has no test command, so no test suite was run."
    yield from filter(None, (not_by_the_owner(state.id, asked) for asked in state.decisions.values()))


def next_steps(state: State, run_state: str) -> Iterator[tuple[str, str]]:
    run, branch = state.id, shlex.quote(state.started.branch)
    if run_state == "running":
        yield f"towpath log {run} --follow", "# watch it"
        return
    if run_state == "interrupted" or (run_state == "waiting" and not (state.stop and state.stop.problem)):
        yield f"towpath resume {run}", "# go on" + ", once you have answered" * bool(state.open_decisions)
    if state.started.under_review:
        yield f"towpath report {run}", "# show the evidence"
        return
    if plan_file := _plan_file(state, run_state):
        command = f"towpath run --plan {shlex.quote(plan_file)}"
        yield command, "# build it, once you have read or edited it"
    if run_state != "cancelled":
        for progress in [progress for progress in state.tasks.values() if progress.status == "blocked"][:3]:
            yield f"towpath retry {progress.id} --run {run}", "# try it again, with --note if you can help"
    if state.entries and run_state in OVER:
        yield f"git log -p {state.started.base[:12]}..{branch}", "# show the work"
        yield f"towpath report {run}", "# show its evidence"
        yield f"git switch --detach {branch}", "# try it"
        shipment = state.shipment
        if shipment.pull and not shipment.merge:
            yield f"towpath watch {run}", "# follow the pull request"
        elif not shipment.merge:
            yield f"git merge {branch}", "# merge it"
    if run_state in OVER:
        yield from steps_elsewhere(state)


def _plan_file(state: State, run_state: str) -> str | None:
    return state.started.subject if (state.started.kind, run_state) == ("plan", "done") else None


def _task_row(progress: Progress, status: Status, reason: str | None) -> list[str]:
    evidence = progress.evidence
    if status == "landed" and evidence:
        reviewed = f"reviewed by {', '.join(evidence.reviewers)}" if evidence.reviewers else "not reviewed"
        reason = f"{evidence.proof}, {reviewed}"
    attempts = counted(progress.attempts, "attempt") if progress.attempts else ""
    return [progress.id, status, attempts, one_line(reason or "")]


def _titled(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []
