"""Where each outside action stands."""

from typing import Any

from towpath.model import actions
from towpath.model.state import State
from towpath.views import one_line


def standing(state: State, errand: actions.Errand) -> tuple[str, str]:
    """One word, and what there is to add."""
    if errand.ended:
        return errand.ended.outcome, errand.ended.detail
    if errand.starts:
        return "started", "Its end has not been seen."
    if any(asked.decision.key == errand.key for asked in state.open_decisions):
        return "waiting", "The owner has been asked."
    return "requested", "It has not run, and may not before the turn that asked has ended."


def errand_data(state: State, errand: actions.Errand) -> dict[str, Any]:
    request, (word, detail) = errand.request, standing(state, errand)
    return {
        "id": errand.id,
        "action": request.name,
        "arguments": request.arguments,
        "state": word,
        "detail": detail,
    }


def action_lines(state: State) -> list[str]:
    return [
        one_line(f"{errand.id} {errand.request.name}: {'. '.join(standing(state, errand))}")
        for errand in state.errands.values()
    ]


def action_words(event: actions.ActionEvent) -> str | None:
    match event:
        case actions.ActionRequested():
            return f"The {event.role} asks for the action {event.name} ({event.id})."
        case actions.ActionStarted():
            return f"Action {event.id} starts, allowed by {event.allowed_by}."
        case actions.ActionEnded():
            return f"Action {event.id}: {event.outcome}. {event.detail}"
    return None
