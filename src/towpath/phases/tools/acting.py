"""The tool with which an agent asks for an outside action. It only records the request."""

import json
import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from towpath.model import Written
from towpath.model.actions import Action, ActionRequested, Errand
from towpath.model.errors import BadInput, Refused
from towpath.model.jobs import ToolAnswer
from towpath.model.team import REVIEWER
from towpath.phases.tools.kit import Call, Caller
from towpath.views.actions import errand_data

MOST_REQUESTS = 200
LONGEST_PAYLOAD = 20_000
"""In characters. The owner has to be able to read all that they approve."""


class ActionRequest(Written, frozen=True):
    action: str
    arguments: dict[str, str] = {}
    again: Annotated[
        str | None, Meta(description="To do the very same thing once more: the id of the request that ended.")
    ] = None


def actions_for(caller: Caller) -> str:
    """Empty for a turn that only reads and reports."""
    if not (caller.builds or (caller.seat and caller.role != REVIEWER)):
        return ""
    return "".join(
        f"\n- {name}: {action.description} It {action.nature}. Arguments: {json.dumps(action.arguments)}"
        for name, action in caller.run.config.actions.items()
    )


async def request_action(made: Call[ActionRequest]) -> ToolAnswer:
    ledger, role, call = made.by.run.ledger, made.by.role, made.given
    with ledger.exclusive() as state:
        action = state.config.actions.get(call.action)
        if action is None:
            fix = f"The actions are: {', '.join(state.config.actions) or 'none'}."
            raise BadInput("bad_action", f"No action is named {call.action!r:.80}.", fix=fix)
        for fault in _faults(action, call.arguments):
            raise BadInput("bad_action", fault, fix=f"Its arguments are: {json.dumps(action.arguments)}")
        errand = _earlier(list(state.errands.values()), call)
        if errand is None:
            if len(state.errands) >= MOST_REQUESTS:
                message = f"The run has asked for {MOST_REQUESTS} actions, which is the limit."
                raise Refused("too_many_actions", message, fix="Go on without it.")
            name = f"a{len(state.errands) + 1}"
            ledger.record(
                ActionRequested(name, call.action, action, call.arguments, state.tip, role, call.again)
            )
            errand = state.errands[name]
        return errand_data(state, errand)


def _earlier(errands: list[Errand], call: ActionRequest) -> Errand | None:
    """The request that this call only repeats."""
    alike = [e for e in errands if (e.request.name, e.request.arguments) == (call.action, call.arguments)]
    if call.again and call.again not in (errand.id for errand in alike):
        message = f"{call.again!r:.40} is not a request for this action with these arguments."
        raise BadInput("bad_action", message, fix="Leave `again` out.")
    if not alike:
        return None
    last = alike[-1]
    return None if call.again == last.id and last.ended and last.ended.outcome != "unknown" else last


def _faults(action: Action, arguments: dict[str, str]) -> Iterator[str]:
    if arguments.keys() != action.arguments.keys():
        yield f"It takes exactly these arguments: {', '.join(action.arguments) or 'none'}."
    if sum(map(len, arguments.values())) > LONGEST_PAYLOAD:
        yield f"The arguments have more than {LONGEST_PAYLOAD:,} characters."
    for name, value in arguments.items():
        if isinstance(allowed := action.arguments[name], tuple):
            if value not in allowed:
                yield f"{name} has to be one of: {', '.join(allowed)}."
        elif re.search(r"[\0\ud800-\udfff]", value):
            yield f"{name} holds a character that no command can be given."
        elif value.startswith("-") and f"{{{name}}}" in action.command:
            yield f"{name} begins with '-', so it could pass for an option."
