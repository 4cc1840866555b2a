"""`towpath plan`: stop at the approved plan, and write it as a file to edit and run."""

from pathlib import Path

from msgspec.structs import replace

from towpath.engine import documents
from towpath.engine.run import Run
from towpath.model.errors import Failed
from towpath.phases.gates import fingerprint
from towpath.phases.setup.needs import check_agents
from towpath.phases.think import Scope, choose_lane, prepare
from towpath.phases.think.opening import quick_plan
from towpath.project.plans import plan_text


async def plan_alone(run: Run) -> None:
    started = run.state.started
    check_agents(run.state)
    lane = await choose_lane(run)
    if lane == "program":
        run.note("A plan file has no milestones, so the whole goal is planned at once.")
    if lane == "quick":
        plan = await quick_plan(run)
    else:
        plan = (await prepare(run, Scope("", started.goal, started.base))).plan
    text = plan_text(replace(plan, goal=started.goal))
    documents.once(run.ledger, f"plan_file/{fingerprint(plan)}", str, lambda: _write(run, text))


def _write(run: Run, text: str) -> str:
    """Never over anything: the owner may have edited it."""
    path = Path(run.state.started.subject)
    try:
        if not (path.is_file() and path.read_bytes() == text.encode()):
            with path.open("xb") as file:
                file.write(text.encode())
    except OSError as error:
        fix = f"Free that path, then `towpath resume {run.id}`. No turn is paid for again."
        raise Failed("plan_not_written", f"{path} cannot be written: {error.strerror}.", fix=fix) from error
    return str(path)
