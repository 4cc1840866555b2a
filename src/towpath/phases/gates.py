"""The ways in which a phase gets a result: past a gate in code, past the discussion, and past the owner."""

from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from msgspec import structs

from towpath import prompts
from towpath.engine import documents
from towpath.engine.decisions import Waiting, decide
from towpath.engine.driver import give_up
from towpath.engine.run import Run, together
from towpath.engine.turns import Turn, take
from towpath.model import digest
from towpath.model.config import Phase
from towpath.model.decisions import Decision
from towpath.phases.discuss.changes import reach, take_up
from towpath.project.render import chosen

T = TypeVar("T")
Obtain = Callable[[Run, Phase, Turn[T]], Awaitable[T]]

MOST_FAULTS = 10


def refusal(faults: Iterable[str]) -> str | None:
    """For a turn's gate. There is one corrective turn, so it hears of several faults at once."""
    return " ".join(islice(faults, MOST_FAULTS)) or None


def fingerprint(result: object) -> str:
    """A field that a later version adds, at its default, does not change it."""
    return digest(chosen(result))


def boundary(run: Run, milestone: str) -> str:
    """The commit at which it began."""
    return documents.once(run.ledger, f"{milestone}boundary", str, lambda: run.state.tip)


async def consult(run: Run, phase: Phase, turn: Turn[T]) -> T:
    """A result that still fails its gate after the corrective turn goes to the owner."""
    while True:
        key = f"{turn.key}/refused"
        refused = next((a.decision for a in run.state.decisions.values() if a.decision.key == key), None)
        if refused is None:
            reply = await take(run, turn)
            if reply.result is not None and not reply.failure:
                return reply.result
            refused = Decision(
                key=key,
                phase=phase,
                question=f"The {turn.role.name} gave no usable result. What now?",
                options={"a": "Ask again, with your note if you give one", "b": "Stop for good"},
                reserved="direction",
                document=f"{reply.failure}",
                free_text="a",
            )
        answer = decide(run.ledger, refused)
        if answer.option == "b":
            await give_up(run)
        turn = again(turn, refused.document, answer.note)


async def side_by_side(*steps: Coroutine[Any, Any, T]) -> list[T]:
    """Like `together`, but one that waits for the owner lets the others finish first."""

    async def unless_waiting(step: Coroutine[Any, Any, T]) -> list[T]:
        with suppress(Waiting):
            return [await step]
        return []

    outcomes = await together(*map(unless_waiting, steps))
    if not all(outcomes):
        raise Waiting
    return [result for (result,) in outcomes]


async def approved(
    run: Run,
    phase: Phase,
    name: str,
    turn: Turn[T],
    render: Callable[[T], str],
    ask: Callable[[T], Decision | None],
    obtain: Obtain[T] = consult,
) -> T:
    """`ask` gives an `approval`, if one is needed. Turned down with a note, the result is made again."""
    while True:
        reach(run, turn.key)
        result = await obtain(run, phase, turn)
        text = render(result)
        if change := await take_up(run, phase, turn.key, text):
            note: str | None = str(change)
        else:
            key = f"{turn.key}/approval/{fingerprint(result)}"
            if not any(a.decision.key == key and a.superseded for a in run.state.decisions.values()):
                documents.write(run.ledger, name, text, result)
            note = await _objection(run, key, name, ask(result))
        if note is None:
            return result
        turn = again(turn, text, note)


async def _objection(run: Run, key: str, name: str, decision: Decision | None) -> str | None:
    if decision is None:
        return None
    linked = "\n".join(filter(None, (decision.document, str(documents.path_of(run.ledger, name)))))
    answer = decide(run.ledger, structs.replace(decision, key=key, series=name, document=linked))
    if answer.option != "a" and not answer.note:
        await give_up(run)
    return None if answer.option == "a" else answer.note


def approval(phase: Phase, question: str, reason: str) -> Decision:
    options = {"a": "Yes", "b": "No: with a note, do it again that way; without one, stop"}
    return Decision("", phase, question, options, "a", reason, free_text="b")


def again(turn: Turn[T], earlier: str, note: str) -> Turn[T]:
    prompt = partial(_with_note, turn.prompt, earlier, note)
    return replace(turn, key=f"{turn.key.partition('/')[0]}/{digest(turn.key, note)}", prompt=prompt)


def _with_note(prompt: Callable[[], str], earlier: str, note: str) -> str:
    return f"{prompt()}\n\n{prompts.render('again', earlier=earlier, note=note)}"
