"""One round of questions to the owner, in the middle of a phase."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from towpath.engine.decisions import decide_all
from towpath.engine.run import Run
from towpath.engine.turns import Turn
from towpath.model.config import Phase
from towpath.model.decisions import DEFAULT
from towpath.model.results import Question
from towpath.phases.build.questions import posed
from towpath.phases.gates import again, consult

T = TypeVar("T")


async def with_answers(
    run: Run,
    phase: Phase,
    turn: Turn[T],
    render: Callable[[T], str],
    questions_in: Callable[[T], Sequence[Question]],
) -> tuple[T, list[str]]:
    """A result assumes its own recommendations, so only another answer costs a second turn."""
    draft = await consult(run, phase, turn)
    decisions = [
        posed(question, f"{turn.key}/q{number}", phase)
        for number, question in enumerate(questions_in(draft), 1)
    ]
    answers = list(zip(decisions, decide_all(run.ledger, decisions), strict=True))
    lines = [
        f"{decision.question} {answer.words(decision)}"
        + " (Assumed: the owner was not asked.)" * (answer.by == DEFAULT)
        for decision, answer in answers
    ]
    if all(answer.option == decision.recommended and not answer.note for decision, answer in answers):
        return draft, lines

    def gate(result: T) -> str | None:
        is_asking = bool(questions_in(result))
        return (
            "The owner has answered. Follow that, and put nothing more to them."
            if is_asking
            else turn.gate(result)
        )

    return await consult(run, phase, again(turn, render(draft), "\n".join(lines)).gated(gate)), lines


def gist(text: str) -> str:
    """For telling whether a question was copied, whatever became of its case and punctuation."""
    return " ".join(re.findall(r"\w+", text.casefold()))
