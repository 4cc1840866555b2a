"""Write to a role, or ask it for a review."""

from typing import Annotated

from msgspec import Meta

from towpath.engine.mail import roles_of
from towpath.engine.steering import task_named
from towpath.model import Written
from towpath.model.errors import BadInput, Refused
from towpath.model.jobs import ToolAnswer
from towpath.model.team import REVIEWER, MessageSent, ReviewRequested
from towpath.phases.tools.kit import Call

LONGEST_MESSAGE = 10_000


class Message(Written, frozen=True):
    to: Annotated[str, Meta(description="A role.")]
    text: Annotated[str, Meta(min_length=1, max_length=LONGEST_MESSAGE)]
    task: Annotated[str | None, Meta(description="Give it to reach whoever has this task.")] = None


class ReviewRequest(Written, frozen=True):
    note: Annotated[str, Meta(max_length=LONGEST_MESSAGE, description="What to look at most.")] = ""


async def send_message(call: Call[Message]) -> ToolAnswer:
    run, message = call.by.run, call.given
    team, most = run.state.team, run.config.team.messages
    if message.to not in (roles := roles_of(run.state)):
        fix = f"The roles are: {', '.join(roles)}. For the owner, use ask_owner."
        raise BadInput("no_role", f"The team has no role {message.to!r:.80}.", fix=fix)
    if message.task:
        task_named(run.state, message.task)
    if call.key not in team.messages:
        if sum(each.sender in team.seats for each in team.messages.values()) >= most:
            fix = "Go on without it, or ask the owner to raise `messages` under [team]."
            raise Refused("team_limit", f"The team has sent its {most} messages.", fix=fix)
        run.record(MessageSent(call.key, call.by.seat, message.to, message.text, message.task or None))
    return {"message": call.key}


async def request_review(call: Call[ReviewRequest]) -> ToolAnswer:
    """A seat has one role for life and reviewers build nothing, so the holder is never the author."""
    run, task = call.by.run, call.by.builds
    team = run.state.team
    assert task
    if call.key not in team.requests:
        held = next(iter(team.holders(REVIEWER)), None)
        request = ReviewRequested(call.key, call.by.seat, task, held, call.given.note)
        run.record(request, *([] if held else [team.new_seat(REVIEWER)]))
    after = "End your turn. The change that you leave is reviewed, and any fault comes back to you."
    return {"held": team.requests[call.key].held, "next": after}
