"""A decision, for a person and for a program."""

from typing import Any

from msgspec import to_builtins

from towpath.engine.decisions import answer_command, reverse_command
from towpath.model.decisions import DEFAULT
from towpath.model.state import Asked
from towpath.views import indented, one_line


def decision_data(run: str, asked: Asked) -> dict[str, Any]:
    decision, answer = asked.decision, asked.answer
    return {
        "id": asked.id,
        "question": decision.question,
        "options": decision.options,
        "recommended": decision.recommended,
        "reason": decision.reason,
        "reserved": decision.reserved,
        "task": decision.task,
        "document": decision.document,
        "conditions": to_builtins(decision.conditions),
        "superseded": asked.superseded,
        "answer": answer and (answer.option or answer.note),
        "note": answer and answer.note,
        "answered_by": answer and answer.by,
        "channel": answer and answer.channel,
        "not_taken": answer and [option for option in decision.options if option != answer.option],
        "command": answer_command(run, asked) if asked.is_open else None,
        "reverse": reverse_command(run, asked) if answer and not asked.superseded else None,
    }


def open_decision(run: str, asked: Asked) -> list[str]:
    decision = asked.decision
    about = f" ({decision.task})" if decision.task else ""
    lines = [f"{asked.id}{about}: {one_line(decision.question, 2000)}", *indented(decision.document)]
    lines += [f"  {'ok ' if c.holds else 'not'} {c.name}: {c.value}" for c in decision.conditions]
    for letter, text in decision.options.items():
        lines.append(
            f"  {asked.id}{letter}  {one_line(text, 1000)}"
            + " (recommended)" * (letter == decision.recommended)
        )
    lines += indented(one_line(decision.reason, 1000), 2)
    if decision.reserved:
        lines.append(f"  Only you can answer this ({decision.reserved}).")
    return [*lines, f"  {answer_command(run, asked)}"]


def not_by_the_owner(run: str, asked: Asked) -> str | None:
    """A line for what only a policy or an agent accepted."""
    answer = asked.answer
    if not answer or asked.superseded or not (answer.by == DEFAULT or answer.by.startswith("agent:")):
        return None
    question, words = one_line(asked.decision.question), one_line(answer.words(asked.decision))
    reverse = reverse_command(run, asked)
    return f'{asked.id} was answered by {answer.by}, not by you: "{question}" {words}. To reverse: {reverse}'
