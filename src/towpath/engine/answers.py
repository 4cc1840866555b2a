"""Record the owner's replies, if they still apply."""

from towpath.engine.decisions import answer_command, reverse_command
from towpath.engine.facts import remember
from towpath.engine.ledger import Ledger
from towpath.engine.replies import Reply
from towpath.engine.steering import checked_note
from towpath.model.decisions import Answer
from towpath.model.errors import BadInput, Refused
from towpath.model.events import AnswerRevoked, DecisionAnswered
from towpath.model.milestones import is_past_recall
from towpath.model.state import Asked, State


def answer(ledger: Ledger, reply: Reply, note: str, by: str, channel: str, *, revoke: bool) -> list[Asked]:
    """All of a reply is recorded, or none of it. Gives the decisions that it changed."""
    note = checked_note(f"{reply.words} {note.strip()}")
    if revoke and (reply.everything or not reply.picks):
        raise BadInput(
            "bad_answer", "--revoke takes the ids of decisions.", fix=f"towpath status {ledger.id}"
        )
    with ledger.commanding() as state:
        picks = [(_named(state, name), option) for name, option in _picks(state, reply, note).items()]
        events: list[AnswerRevoked | DecisionAnswered] = []
        for asked, option in picks:
            _check_authority(state, asked, by, revoke)
            if revoke and asked.answer:
                events.append(AnswerRevoked(asked.id, by))
            if option or note or not revoke:
                given = Answer(by, channel, _option(state, asked, option, note), note)
                events.append(DecisionAnswered(asked.id, given))
        ledger.record(*events)
        for asked, _ in picks:
            remember(ledger, asked)
    return [asked for asked, _ in picks]


def _picks(state: State, reply: Reply, note: str) -> dict[str, str | None]:
    open_now = state.open_decisions
    if reply.everything:
        free = [a for a in open_now if a.decision.recommended and not a.decision.reserved]
        return {asked.id: asked.decision.recommended for asked in free} | reply.picks
    if reply.picks:
        return reply.picks
    if not open_now:
        raise BadInput("bad_answer", "No decision is open.", fix=f"towpath status {state.id}")
    if len(open_now) > 1 or not note:
        names = ", ".join(asked.id for asked in open_now)
        raise BadInput(
            "bad_answer", f"Say which decision: {names}.", fix=answer_command(state.id, open_now[0])
        )
    return {open_now[0].id: None}


def _named(state: State, name: str) -> Asked:
    if name not in state.decisions:
        raise BadInput(
            "bad_answer", f"Run {state.id} has no decision {name}.", fix=f"towpath status {state.id}"
        )
    return state.decisions[name]


def _check_authority(state: State, asked: Asked, by: str, revoke: bool) -> None:
    if asked.superseded:
        message = f"{asked.id} was about something that has since been replaced."
        raise Refused("decision_superseded", message, fix=f"towpath status {state.id}")
    if revoke and is_past_recall(state, asked.decision):
        message = f"What {asked.id} allowed is done, so another answer would change nothing."
        raise Refused("past_recall", message, fix=f'towpath tell TASK "WHAT TO DO" --run {state.id}')
    if asked.answer and not revoke:
        message = (
            f"{asked.id} was already answered by {asked.answer.by}: {asked.answer.words(asked.decision)}"
        )
        raise Refused("already_answered", message, fix=reverse_command(state.id, asked))
    if by != "human" and (asked.decision.reserved or (asked.answer and asked.answer.is_the_owners)):
        why = f"is reserved for the owner ({asked.decision.reserved})" if asked.decision.reserved else None
        fix = f"Ask the owner to run `{answer_command(state.id, asked)}`."
        raise Refused("decision_reserved", f"{asked.id} {why or 'was answered by the owner'}.", fix=fix)


def _option(state: State, asked: Asked, option: str | None, note: str) -> str | None:
    options = asked.decision.options
    if option is None and note.lower() in options:
        fix = f"towpath answer {asked.id}{note.lower()} --run {state.id}"
        raise BadInput("bad_answer", "An option goes with its decision's id, as one word.", fix=fix)
    if option in options or (option is None and note):
        return option or asked.decision.free_text
    choices = ", ".join(f"{asked.id}{letter}" for letter in options) or "an answer in words"
    raise BadInput("bad_answer", f"{asked.id} takes {choices}.", fix=answer_command(state.id, asked))
