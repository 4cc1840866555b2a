"""Ask the owner. No tool answers."""

from contextlib import suppress

from towpath.engine.decisions import Waiting, decide, without_asking
from towpath.model.errors import BadInput, Refused
from towpath.model.jobs import ToolAnswer
from towpath.model.results import Question
from towpath.model.state import Asked, State
from towpath.model.team import QuestionPut
from towpath.phases.build.questions import MOST_QUESTIONS, has_asked_enough, posed
from towpath.phases.tools.kit import Call

BY_MESSAGE = "The owner has been asked. Go on, or end your turn: the answer comes as a message."
NEXT_TURN = (
    "Do what you can without it, and end your turn. The owner is asked then, and your next turn hears."
)


async def ask_owner(call: Call[Question]) -> ToolAnswer:
    """An open decision holds its task, so a coder's is opened only when its turn is over."""
    run, task, question = call.by.run, call.by.builds, call.given
    if not question.text.strip():
        raise BadInput("bad_call", "The question is empty.", fix="Put it in `text`.")
    decision = posed(question, f"asked/{call.key}", "build", task)
    with run.ledger.exclusive() as state:
        if not _find(state, decision.key):
            _require_allowance(state, task)
            if not without_asking(run.ledger, decision):
                if task:
                    return _keep_for_later(call, task)
                run.record(QuestionPut(decision.key, call.by.role, question))
            with suppress(Waiting):
                decide(run.ledger, decision)
        asked = _find(state, decision.key)
    assert asked
    if not asked.answer:
        return {"decision": asked.id, "answer": None, "next": BY_MESSAGE}
    return {"decision": asked.id, "answer": asked.answer.words(decision), "answered_by": asked.answer.by}


def _find(state: State, key: str) -> Asked | None:
    return next((asked for asked in state.decisions.values() if asked.decision.key == key), None)


def _require_allowance(state: State, task: str | None) -> None:
    unanswered = sum(not asked.decision.task for asked in state.open_decisions)
    if has_asked_enough(state, state.tasks[task]) if task else unanswered >= MOST_QUESTIONS:
        raise Refused("too_many_questions", "You have asked all that you may.", fix="Decide for yourself.")


def _keep_for_later(call: Call[Question], task: str) -> ToolAnswer:
    run = call.by.run
    attempt = call.by.job.key.rpartition("/")[0]
    put = QuestionPut(attempt, call.by.role, call.given, task)
    if attempt not in run.state.team.questions:
        run.record(put)
    if run.state.team.questions[attempt] != put:
        message = "Your earlier question has not been answered yet."
        raise Refused("too_many_questions", message, fix="Ask this one in your next turn.")
    return {"decision": None, "answer": None, "next": NEXT_TURN}
