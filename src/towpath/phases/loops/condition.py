"""Whether the branch meets the owner's condition. Commands speak first, and a judge last."""

from towpath.engine.checks import Check, results_of, run_check
from towpath.engine.decisions import decide
from towpath.engine.run import Run
from towpath.evidence.errors import excerpt
from towpath.evidence.manifests import with_base_judge
from towpath.evidence.paths import named_by
from towpath.model import digest
from towpath.model.config import shell_text
from towpath.model.decisions import Decision
from towpath.model.evidence import Patch
from towpath.model.loops import Measured, Until
from towpath.model.plan import Task
from towpath.model.rulings import CompletionCase
from towpath.phases.judge.briefing import within_bounds
from towpath.phases.judge.change import Change
from towpath.phases.judge.verdict import Verdict, judge, some
from towpath.phases.judges import COMPLETION

LONGEST_REASON = 10_000


async def by_commands(run: Run, until: Until) -> Measured:
    """Met, as far as commands can tell."""
    tree = run.repo.tree_of(run.state.tip)
    for command in until.commands:
        verdict = await _try(run, command, run.state.tip)
        if not verdict.passed:
            output, receipt = run.blobs.text(verdict.receipt.output), verdict.receipt
            mark = digest(command, receipt.status, receipt.results or receipt.output)
            return Measured(tree, False, "command", f"`{command}` {verdict.why}.", excerpt(output), mark)
        if edits := await _unaccepted_edits(run, command):
            summary = f"`{command}` passes only because of edits to what it measures by: {some(edits)}."
            return Measured(tree, False, "command", summary, "Put those back as they were.", digest(edits))
    return Measured(tree, True, "command", "Every command passes.")


async def by_judge(run: Run, until: Until) -> Measured:
    """A tree is ruled on once, so that no ruling can be had by asking again."""
    state, tree = run.state, run.repo.tree_of(run.state.tip)
    if tree in state.loop.rulings:
        return state.loop.rulings[tree]
    last = next(reversed(state.loop.rulings.values()), None)
    proved = (state.head.receipts if state.head and state.entries else None) or (
        state.base.receipts.values() if state.base else ()
    )
    checks = [f"{shell_text(each.command)}: exit {each.status}" for each in state.receipts(proved)]
    checks += [f"{command}: exit 0" for command in until.commands]
    diff, left_out = within_bounds(run.repo.diff(state.started.base, state.tip))
    earlier = last.summary if last and not last.met else ""
    case = CompletionCase(state.started.goal, until.sentences, tuple(checks), diff, tuple(left_out), earlier)
    reply = await COMPLETION.rule(run, f"loop/judge/{len(state.loop.rounds)}/{tree}", case, state.tip)
    if not (ruling := reply.result):
        return Measured(tree, False, "nobody", f"The completion judge gave no ruling. {reply.failure}")
    mark = last.mark if last and not ruling.nearer else tree
    return Measured(tree, ruling.met, "judge", ruling.reason[:LONGEST_REASON], mark=mark)


async def _try(run: Run, command: str, commit: str) -> Verdict:
    """It is held to what a task's `verify` is: a runner that found no test has not passed."""
    install = run.state.commands.get("install")
    sample = run.state.failures  # The owner may mend the machine before resuming a failed loop.
    receipt = (await run_check(run, Check("until", command, commit, install, "verify", sample))).receipt
    return judge("verify", receipt, results_of(run, receipt))


async def _unaccepted_edits(run: Run, command: str) -> list[str]:
    """Changing the yardstick would restate the condition. Only the owner can say that it does not."""
    state = run.state
    change = Change(run, Task("until", "", ""), Patch(state.started.base, state.tip))
    allowed = {edit.path for evidence in state.landed for edit in evidence.judge_edits}
    yardstick = named_by([command], change.before) | (set(change.judge_edits) - allowed)
    edits = sorted(yardstick & change.status.keys())
    if not edits or (await _try(run, command, change.without(edits, with_base_judge))).passed:
        return []
    decision = Decision(
        key=f"loop/yardstick/{digest(command, [(path, change.after(path)) for path in edits])}",
        phase="build",
        question=f"`{command}` passes only with the run's edits to {some(edits)}. Does that count?",
        options={"a": "Yes: those edits are part of the work", "b": "No: it has to pass without them"},
        recommended="b",
        reason="They change what the condition runs, or the tests by which it measures.",
        document=excerpt(run.repo.diff(state.started.base, state.tip, edits[:100])),
        free_text="b",
    )
    return [] if decide(run.ledger, decision).option == "a" else edits
