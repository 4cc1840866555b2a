"""Read the owner's replies, and record them if they still apply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from towpath.engine.decisions import answer_command, reverse_command
from towpath.engine.ledger import Ledger
from towpath.model.decisions import Answer, Fact
from towpath.model.errors import BadInput, Refused
from towpath.model.events import AnswerRevoked, DecisionAnswered, FactRecorded, FactRetired
from towpath.model.state import Asked, State

TOKEN = re.compile(r"(d[1-9]\d{0,5})([a-z])?[:.]?", re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    picks: dict[str, str | None]
    """The option given for each decision that was named."""
    everything: bool = False
    words: str = ""


def parse(arguments: Sequence[str]) -> Reply:
    """Tokens such as `d1b`, `d2` and `all` come first. Whatever follows is free text."""
    picks: dict[str, str | None] = {}
    everything, rest = False, " ".join(arguments).strip()
    while found := re.match(r"([^\s,]+)[\s,]*", rest):
        if token := TOKEN.fullmatch(found[1].lower()):
            if picks.setdefault(token[1], token[2]) != token[2]:
                raise BadInput("bad_answer", f"{token[1]} is answered in two ways.", fix="Give one of them.")
        elif found[1].lower() == "all" and all(map(TOKEN.fullmatch, re.findall(r"[^\s,]+", rest[3:]))):
            everything = True  # Otherwise it is the first word of a sentence.
        else:
            break
        rest = rest[found.end() :]
    return Reply(picks, everything, rest)


def answer(ledger: Ledger, reply: Reply, note: str, by: str, channel: str, *, revoke: bool) -> list[Asked]:
    """All of a reply is recorded, or none of it. Gives the decisions that it changed."""
    note = " ".join(filter(None, (reply.words, note.strip())))
    with ledger.commanding() as state:
        picks = [(_named(state, name), option) for name, option in _picks(state, reply, note).items()]
        events: list[AnswerRevoked | DecisionAnswered] = []
        for asked, option in picks:
            _check_authority(state, asked, by, revoke)
            if revoke and asked.answer:
                events.append(AnswerRevoked(asked.id, by))
            if option or note or not revoke:
                events.append(
                    DecisionAnswered(asked.id, Answer(by, channel, _option(state, asked, option, note), note))
                )
        ledger.record(*events)
    for asked, _ in picks:
        _remember(ledger, asked)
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
    if len(note) == 1 and note.lower() in open_now[0].decision.options:
        fix = f"towpath answer {open_now[0].id}{note.lower()} --run {state.id}"
        raise BadInput("bad_answer", "An option needs its decision's id before it.", fix=fix)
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
    if asked.answer and not revoke:
        message = (
            f"{asked.id} was already answered by {asked.answer.by}: {asked.answer.words(asked.decision)}"
        )
        raise Refused("already_answered", message, fix=reverse_command(state.id, asked))
    if by != "human" and (asked.decision.reserved or (asked.answer and asked.answer.by == "human")):
        why = f"is reserved for the owner ({asked.decision.reserved})" if asked.decision.reserved else None
        fix = f"Ask the owner to run `{answer_command(state.id, asked)}`."
        raise Refused("decision_reserved", f"{asked.id} {why or 'was answered by the owner'}.", fix=fix)


def _option(state: State, asked: Asked, option: str | None, note: str) -> str | None:
    options = asked.decision.options
    if option in options or (option is None and note):
        return option or asked.decision.free_text
    choices = ", ".join(f"{asked.id}{letter}" for letter in options) or "an answer in words"
    raise BadInput("bad_answer", f"{asked.id} takes {choices}.", fix=answer_command(state.id, asked))


def _remember(ledger: Ledger, asked: Asked) -> None:
    """What the owner says to a question holds for later runs. A consent is for this run alone."""
    project, decision = ledger.project, asked.decision
    for name, fact in project.facts.items():
        if (fact.run, fact.decision) == (ledger.id, asked.id):
            project.record(FactRetired(name))
    if asked.answer and asked.answer.by == "human" and decision.task and not decision.reserved:
        project.record(
            FactRecorded(Fact(decision.question, asked.answer.words(decision), ledger.id, asked.id))
        )
