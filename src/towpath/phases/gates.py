"""The two ways in which a phase gets a result: past a gate in code, and past the owner as well."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from msgspec import structs

from towpath import prompts
from towpath.engine import documents
from towpath.engine.decisions import decide
from towpath.engine.driver import give_up
from towpath.engine.run import Run
from towpath.engine.turns import Turn, take
from towpath.model import digest
from towpath.model.config import Phase
from towpath.model.decisions import Decision

T = TypeVar("T")


async def consult(run: Run, phase: Phase, turn: Turn[T]) -> T:
    """A result that still fails its gate after the corrective turn goes to the owner."""
    while True:
        reply = await take(run, turn)
        if reply.result is not None and not reply.failure:
            return reply.result
        refused = Decision(
            key=f"{turn.key}/refused",
            phase=phase,
            question=f"The {turn.role.name} gave no usable result. {reply.failure} What now?",
            options={"a": "Ask again, with your note if you give one", "b": "Stop for good"},
            reserved="direction",
            free_text="a",
        )
        answer = decide(run.ledger, refused)
        if answer.option == "b":
            await give_up(run)
        turn = again(turn, f"{reply.failure}", answer.note)


async def approved(
    run: Run, phase: Phase, name: str, turn: Turn[T], render: Callable[[T], str], ask: Callable[[T], Decision]
) -> T:
    """`ask` gives an `approval`. Turned down with a note, the result is made again that way."""
    while True:
        result = await consult(run, phase, turn)
        text, decision = render(result), ask(result)
        key = f"{turn.key}/approval"
        if not any(a.decision.key == key and a.superseded for a in run.state.decisions.values()):
            documents.write(run.ledger, name, text, result)
        linked = "\n".join(filter(None, (decision.document, str(documents.path_of(run.ledger, name)))))
        answer = decide(run.ledger, structs.replace(decision, key=key, series=name, document=linked))
        if answer.option == "a":
            return result
        if not answer.note:
            await give_up(run)
        turn = again(turn, text, answer.note)


def approval(phase: Phase, question: str, reason: str) -> Decision:
    options = {"a": "Yes", "b": "No: with a note, do it again that way; without one, stop"}
    return Decision("", phase, question, options, "a", reason, free_text="b")


def again(turn: Turn[T], earlier: str, note: str) -> Turn[T]:
    prompt = partial(_with_note, turn.prompt, earlier, note)
    return replace(turn, key=f"{turn.key.partition('/')[0]}/{digest(turn.key, note)}", prompt=prompt)


def _with_note(prompt: Callable[[], str], earlier: str, note: str) -> str:
    return f"{prompt()}\n\n{prompts.render('again', earlier=earlier, note=note)}"
