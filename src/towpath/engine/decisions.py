"""Put a decision to the owner, or to the policy that they set."""

from collections.abc import Iterable

from msgspec.structs import replace

from towpath.engine.facts import about, clashes
from towpath.engine.ledger import Ledger
from towpath.model.decisions import DEFAULT, Answer, Decision
from towpath.model.events import DecisionAnswered, DecisionOpened
from towpath.model.state import Asked


class Waiting(Exception):
    """The work that raised this runs again, from its recorded steps, once there is an answer."""


def decide(ledger: Ledger, decision: Decision) -> Answer:
    """A gate whose conditions all hold signs itself, and no decision is opened."""
    if decision.conditions and all(condition.holds for condition in decision.conditions):
        return Answer("gate", "policy", decision.recommended)
    if ledger.state.repo and not decision.task:
        question = f"In {ledger.state.name}: {decision.question}"
        decision = replace(decision, key=ledger.state.keyed(decision.key), question=question)
    with ledger.exclusive() as state:
        earlier = (asked for asked in state.decisions.values() if asked.decision.key == decision.key)
        asked = next((asked for asked in earlier if asked.answer or asked.is_open), None)
        if asked is None:
            name = f"d{len(state.decisions) + 1}"
            opened = DecisionOpened(name, _with_clashes(ledger, decision))
            answer = without_asking(ledger, decision)
            ledger.record(opened, *([DecisionAnswered(name, answer)] if answer else []))
            asked = state.decisions[name]
    if asked.answer is None:
        raise Waiting
    return asked.answer


def decide_all(ledger: Ledger, decisions: Iterable[Decision]) -> list[Answer]:
    """All are opened before any is waited for, so that one reply can settle them."""
    answers, is_waiting = [], False
    for decision in decisions:
        try:
            answers.append(decide(ledger, decision))
        except Waiting:
            is_waiting = True
    if is_waiting:
        raise Waiting
    return answers


def apply_policy(ledger: Ledger) -> None:
    """The policy has changed, and may now cover what is open. What the owner took back stays theirs."""
    with ledger.exclusive() as state:
        for asked in state.open_decisions:
            is_covered = not asked.revoked and state.policy(asked.decision.phase) == "recommended"
            if is_covered and (answer := without_asking(ledger, asked.decision)):
                ledger.record(DecisionAnswered(asked.id, answer))


def answer_command(run: str, asked: Asked) -> str:
    """A command that settles it."""
    decision = asked.decision
    option = decision.recommended or next(iter(decision.options), None)
    reply = f"{asked.id}{option}" if option else f'{asked.id} --note "YOUR ANSWER"'
    return f"towpath answer {reply} --run {run}"


def reverse_command(run: str, asked: Asked) -> str:
    return f"towpath answer --revoke {asked.id} --run {run}"


def _with_clashes(ledger: Ledger, decision: Decision) -> Decision:
    found = clashes(about(decision.question, ledger.project.facts))
    return replace(decision, document="\n".join(filter(None, (decision.document, *found))))


def without_asking(ledger: Ledger, decision: Decision) -> Answer | None:
    if decision.reserved:
        return None
    if facts := about(decision.question, ledger.project.facts):
        if clashes(facts):
            return None  # Only the owner can say which holds.
        name, fact = facts.popitem()
        option = next((key for key, text in decision.options.items() if text == fact.answer), None)
        return Answer(f"fact:{name}", "project", option, "" if option else fact.answer)
    if decision.recommended in decision.options and ledger.state.policy(decision.phase) == "recommended":
        return Answer(DEFAULT, "policy", decision.recommended)
    return None
