"""A base that is red before any change."""

from towpath.engine.decisions import decide
from towpath.engine.driver import give_up
from towpath.engine.run import Run
from towpath.evidence.errors import first_error
from towpath.evidence.hollow import import_failure
from towpath.model import digest
from towpath.model.config import shell_text
from towpath.model.decisions import Decision
from towpath.phases.judge.verdict import Verdict, some


async def excused(run: Run, verdicts: list[Verdict]) -> list[str]:
    """What already fails, and is not held against a task."""
    failing: list[str] = []
    unexplained = []
    for verdict in verdicts:
        if verdict.passed:
            if verdict.results and not verdict.ran:
                run.note("The project has no tests yet. Those that tasks add will be checks.")
        elif verdict.is_per_test and (
            (verdict.results and verdict.results.passed) or not _cannot_load(run, verdict)
        ):
            run.note(f"These tests already fail, and are not held against a task: {some(verdict.failures)}.")
            failing += verdict.failures
        else:
            unexplained.append(verdict)
    plan = run.state.started.plan
    verifies = {task.verify for task in plan.tasks} if plan else set()
    to_ask = [verdict for verdict in unexplained if shell_text(verdict.receipt.command) not in verifies]
    if to_ask and decide(run.ledger, _red_base(run, to_ask)).option != "a":
        await give_up(run)
    for verdict in unexplained:
        run.note(f"The check {verdict.name} already fails. It counts from the first task that makes it pass.")
    return failing + [verdict.name for verdict in unexplained]


def _cannot_load(run: Run, verdict: Verdict) -> bool:
    return import_failure(run.blobs.text(verdict.receipt.output))


def _red_base(run: Run, red: list[Verdict]) -> Decision:
    causes = {verdict.name: first_error(run.blobs.text(verdict.receipt.output)) for verdict in red}
    named = "; ".join(f"{name} ({cause or 'it printed nothing'})" for name, cause in causes.items())
    is_tests = "test" in causes
    return Decision(
        key=f"red-base/{digest([verdict.receipt.command for verdict in red])}",
        phase="setup",
        series="setup",
        question=f"Before any change, this fails without saying which tests: {named}. Go on?",
        options={"a": "Go on; it counts only once a task makes it pass", "b": "Stop for good"},
        recommended=None if is_tests else "a",
        reason="If you mend it instead, `towpath resume` tries it again.",
        reserved="consent" if is_tests else None,
        document="\n".join(f"{verdict.name}: {run.blobs.path(verdict.receipt.output)}" for verdict in red),
    )
