"""All seats are idle and no message waits: somebody is given something to do, or the run asks, or it ends."""

from towpath.engine.decisions import decide
from towpath.engine.run import Run
from towpath.model import digest
from towpath.model.decisions import Decision
from towpath.model.errors import Failed
from towpath.model.team import MANAGER, OWNER, SeatResult
from towpath.phases.loops import drafts, stopping
from towpath.phases.team.pleas import send_back
from towpath.phases.team.posting import post

ALL_IDLE = (
    "Every task has gone as far as it can. Look at the branch; then add what is missing, or set `done`."
)


async def may_end(run: Run) -> bool:
    """If not, the manager has a new message."""
    state = run.state
    standing = digest({name: status for name, (status, _) in state.standings().items()}, state.tip)
    if state.tasks and post(run, f"idle/{standing}", ALL_IDLE):
        return False
    last = state.team.rested[MANAGER]
    said = last.result or SeatResult()
    if await _is_sent_back(run, last.key, said, standing):
        return False
    has_built = any(progress.status == "landed" for progress in state.tasks.values())
    if not (said.done and has_built and not said.stop):
        answer = decide(run.ledger, _what_now(last.key, said))
        if answer.option != "b":
            return not post(run, f"onward/{last.key}", answer.note or "The goal is not met. Go on.", OWNER)
    hold = drafts.hold(run, last.key)
    return not (hold and post(run, f"hold/{last.key}", hold.words))


async def _is_sent_back(run: Run, turn: str, said: SeatResult, standing: str) -> bool:
    """The stop judge hears a manager that would give up or defer."""
    proposal = stopping.proposal(said.stop, said.summary)
    if not proposal:
        return False
    ruling = await stopping.judge(run, f"stop/{turn}", proposal, run.state.started.goal)
    if ruling.verdict == "blocker":
        fix = (
            f'Clear it, then `towpath message manager "Go on." --run {run.id}` and `towpath resume {run.id}`.'
        )
        raise Failed("team_stopped", f"The team met a blocker: {ruling.reason}", fix=fix)
    return send_back(run, ruling, standing, MANAGER)


def _what_now(turn: str, said: SeatResult) -> Decision:
    why = "no task has landed" if said.done and not said.stop else "its manager has not said that it is done"
    return Decision(
        key=f"{turn}/idle",
        phase="build",
        series="idle",
        question=f"The team is idle, and {why}. What now?",
        options={
            "a": "Tell the manager to go on, with your note if you give one",
            "b": "End it as it stands",
        },
        reserved="direction",
        document=(said.stop or said.summary)[:2000],
        free_text="a",
    )
