"""A team, as people and programs see it."""

from typing import Any

from towpath.engine import mail
from towpath.model import team as t
from towpath.model.state import State


def team_words(event: t.TeamEvent) -> str | None:
    match event:
        case t.SeatOpened():
            return f"{event.seat} takes the role of {event.role}."
        case t.MessageSent():
            return f'From {event.sender} to {event.to}: "{event.text}"'
        case t.ReviewRequested():
            return f"{event.seat} asks for a review; " + (
                f"{event.held} holds that role" if event.held else "nobody holds that role yet"
            )
        case t.TaskAssigned():
            return f"{event.seat} hands it to a {event.role}"
        case t.QuestionPut() if event.task:
            return f"the {event.role} will ask: {event.question.text}"
        case t.RoleRested(result=t.SeatResult(summary=summary)) if summary:
            return f'The {event.role} says: "{summary}"'
    return None


def team_data(state: State) -> dict[str, Any] | None:
    if not mail.roles_of(state):
        return None
    waiting = [{"from": m.sender, "to": m.to, "task": m.task, "text": m.text} for m in mail.waiting(state)]
    return {"seats": _seats(state), "waiting": waiting}


def team_lines(state: State) -> list[str]:
    seats = [f"{each['seat']} ({'at work' if each['at_work'] else 'idle'})" for each in _seats(state)]
    addressed = ", ".join(dict.fromkeys(message.to for message in mail.waiting(state)))
    return [f"Seats: {', '.join(seats)}"] * bool(seats) + [f"Messages wait for: {addressed}"] * bool(
        addressed
    )


def _seats(state: State) -> list[dict[str, Any]]:
    return [
        {
            "seat": name,
            "role": seat.role,
            "task": seat.last and seat.last.task,
            "at_work": bool(seat.last and seat.last.turn in state.accounts.reserved),
        }
        for name, seat in state.team.seats.items()
    ]
