"""A turn for a role that has messages and no task."""

from towpath import prompts
from towpath.engine.facts import settled_for
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn, take
from towpath.model.config import checks_among
from towpath.model.errors import Failed
from towpath.model.evidence import Patch
from towpath.model.state import State
from towpath.model.team import CODER, MANAGER, REVIEWER, RoleRested, RoleWoken, SeatResult
from towpath.phases.team.pleas import hear_member
from towpath.phases.team.seats import WOKEN
from towpath.phases.tools.tasks import tracker

ON_TASKS = (CODER, REVIEWER)
"""Their work is on tasks, so for a message alone they only read."""


async def wake(run: Run, role: str) -> None:
    state, team = run.state, run.state.team
    if role not in team.awake:
        run.record(RoleWoken(f"{WOKEN}{role}/{team.wakings + 1}", role, _start(run, role)))
    woken, last = team.awake[role], team.rested.get(role)

    def prompt() -> str:
        return prompts.render(
            "manager" if role == MANAGER else "member",
            goal=state.started.goal,
            checks=checks_among(state.commands),
            tasks=tracker(state),
            settled=settled_for(run.ledger),
            earlier=last.result.summary if last and last.result else "",
        )

    turn = Turn(
        key=woken.key,
        role=Role(role, SeatResult, optional=SeatResult()),
        prompt=prompt,
        commit=woken.start.commit,
        save_to=None if role in ON_TASKS else scratch_ref(state, role),
        commands=state.commands,
        thread=f"{WOKEN}{role}",
        conversation=last.conversation if last else None,
    )
    reply = await take(run, turn)
    conversation = (reply.agent, reply.conversation) if reply.conversation else None
    rested = RoleRested(woken.key, role, Patch(woken.start.base, reply.commit), reply.result, conversation)
    if role != MANAGER:  # The manager is heard once the team is idle.
        await hear_member(run, rested)
    run.record(rested)
    if reply.failure:
        fix = f"Mend its agent, then `towpath resume {run.id}`."
        raise Failed("seat_failed", f"The {role} could not finish its turn. {reply.failure}", fix=fix)


def scratch_ref(state: State, role: str) -> str:
    return state.ref(f"seats/{role}")


def unsaved_work(run: Run, role: str) -> Patch | None:
    last = run.state.team.rested.get(role)
    return (
        last.left if last and run.repo.tree_of(last.left.commit) != run.repo.tree_of(last.left.base) else None
    )


def _start(run: Run, role: str) -> Patch:
    """A clean workspace is fast-forwarded, and any other is kept."""
    return unsaved_work(run, role) or Patch(run.state.tip, run.state.tip)
