"""Take one request as far as it can go. Nothing starts twice on one approval."""

import json
import os
from pathlib import Path

from towpath.engine.run import Run
from towpath.evidence.errors import excerpt
from towpath.git.program import without_repository
from towpath.guards.redaction import scrubbed
from towpath.model.actions import ActionEnded, ActionStarted, Errand, Outcome
from towpath.model.decisions import Answer
from towpath.model.state import Asked
from towpath.phases.actions import gate
from towpath.process import Process, Spec

LONGEST_OUTPUT = 4000


def is_settled(errand: Errand) -> bool:
    return errand.ended is not None and errand.ended.outcome != "unknown"


async def carry_out(run: Run, errand: Errand) -> None:
    """Raises `Waiting` if it needs the owner."""
    while not is_settled(errand):
        if errand.ended:
            _resolve_doubt(run, errand)
        elif errand.starts:
            await _collect(run, errand)
        else:
            await _begin(run, errand)


async def _begin(run: Run, errand: Errand) -> None:
    ruling = await gate.ruling_on(run, errand.request)
    if ruling.verdict == "refuse":
        return _end(run, errand, "refused", ruling.reason)
    if ruling.verdict == "proceed" and not _asked(run, errand):
        return _start(run, errand, None)
    answer = gate.approval(run, errand, ruling.reason)
    if answer.option == "a":
        return _start(run, errand, answer)
    return _end(run, errand, "refused", f"The owner refused it. {answer.note}".strip())


def _resolve_doubt(run: Run, errand: Errand) -> None:
    answer = gate.after_doubt(run, errand)
    if answer.option == "c":
        _start(run, errand, answer)
    elif answer.option == "a":
        _end(run, errand, "done", f"The owner says that it took effect. {answer.note}".strip())
    else:
        _end(run, errand, "failed", f"The owner says not to run it again. {answer.note}".strip())


def _start(run: Run, errand: Errand, answer: Answer | None) -> None:
    request, action = errand.request, errand.request.action
    with run.ledger.exclusive() as state:
        if state.cancelled:
            return _end(run, errand, "refused", "The run was cancelled.")
        if (asked := _asked(run, errand)) and asked.answer != answer:
            return None  # It has just been taken back.
        if state.config.actions.get(request.name) != action:
            return _end(run, errand, "refused", "The owner has changed this action since it was asked for.")
        run.record(ActionStarted(errand.id, "the owner" if answer else "the policy"))
    folder = _folder(run, errand)
    folder.mkdir(parents=True, exist_ok=True)
    (payload := folder / "arguments.json").write_text(json.dumps(request.arguments))
    env = without_repository(os.environ) | {
        "TOWPATH_RUN": run.id,
        "TOWPATH_ACTION": f"{run.id}-{errand.id}",
        "TOWPATH_COMMIT": request.commit,
    }
    argv = action.argv(request.arguments)
    Process(folder).start(Spec(argv, run.repo.root, env, str(payload), action.seconds, merge_output=True))
    return None


async def _collect(run: Run, errand: Errand) -> None:
    """It outlives a driver, so the next one may still hear how it ended."""
    process = Process(_folder(run, errand))
    ended = await process.wait()
    printed = scrubbed(process.stdout, run.config.guards)
    output = excerpt(printed.read_text(errors="replace"), LONGEST_OUTPUT) if printed.exists() else ""
    if ended.ended == "exited" and ended.status <= 128:
        _end(run, errand, "failed" if ended.status else "done", f"Exit {ended.status}. {output}".strip())
    else:
        how = "It ran out of time." if ended.ended == "timeout" else "It was cut off."
        _end(run, errand, "unknown" if errand.request.action.writes else "failed", f"{how} {output}".strip())


def _asked(run: Run, errand: Errand) -> Asked | None:
    return next((a for a in reversed(run.state.decisions.values()) if a.decision.key == errand.key), None)


def _end(run: Run, errand: Errand, outcome: Outcome, detail: str) -> None:
    run.record(ActionEnded(errand.id, outcome, detail))


def _folder(run: Run, errand: Errand) -> Path:
    return run.ledger.directory / "actions" / f"{errand.id}.{errand.starts}"
