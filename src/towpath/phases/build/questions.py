"""A coder's question, as a decision."""

from string import ascii_lowercase

from towpath.model.config import Phase
from towpath.model.decisions import Decision, Reservation
from towpath.model.results import Question
from towpath.model.state import State
from towpath.model.tasks import Progress

MOST_QUESTIONS = 5
"""For one task, and as many again for each `retry`."""


def has_asked_enough(state: State, progress: Progress) -> bool:
    decisions = (asked.decision for asked in state.decisions.values())
    earlier = sum(each.task == progress.id and each.key != progress.key for each in decisions)
    return earlier >= MOST_QUESTIONS * (1 + progress.generation)


def as_decision(progress: Progress, question: Question) -> Decision:
    return posed(question, progress.key, "build", progress.id)


def posed(question: Question, key: str, phase: Phase, task: str | None = None) -> Decision:
    """Options get letters that are easy to type, whatever the agent called them."""
    options = {name: text for name, text in question.options.items() if text.strip()}
    is_lettered = set(options) <= set(ascii_lowercase)
    letters = dict(zip(options, options if is_lettered else ascii_lowercase, strict=False))
    return Decision(
        key=key,
        phase=phase,
        task=task,
        question=question.text,
        options={letter: options[name] for name, letter in letters.items()},
        recommended=letters.get(question.recommended or ""),
        reason=question.reason,
        reserved=_reservation(question),
    )


def _reservation(question: Question) -> Reservation | None:
    if question.money:
        return "money"
    return "irreversible" if question.irreversible else question.reserved
