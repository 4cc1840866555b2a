"""The owner's answers, kept for later runs."""

import re
from collections.abc import Mapping
from itertools import combinations

from towpath.engine.ledger import Ledger
from towpath.model.decisions import Fact

MOST_FACTS = 50
"""How many of the newest go into a prompt."""


def same_question(one: str, other: str) -> bool:
    return re.findall(r"\w+", one.casefold()) == re.findall(r"\w+", other.casefold())


def clashes(facts: Mapping[str, Fact]) -> list[str]:
    """Each pair that answers one question in two ways, with the command that settles it."""
    return [
        f'Facts {old} and {new} clash on "{a.question}": "{a.answer}" against "{b.answer}". '
        f"`towpath facts --retire {old}` keeps the later one."
        for (old, a), (new, b) in combinations(facts.items(), 2)
        if a.answer != b.answer and same_question(a.question, b.question)
    ]


def settled_for(ledger: Ledger, task: str | None = None) -> tuple[str, ...]:
    """What an agent need not ask: the project's facts, and the answers to this task's questions."""
    facts = [f"{fact.question} {fact.answer}" for fact in ledger.project.facts.values()][-MOST_FACTS:]
    answers = [
        f"{asked.decision.question} {asked.answer.words(asked.decision)}"
        for asked in ledger.state.decisions.values()
        if task and asked.decision.task == task and asked.answer
    ]
    return tuple(dict.fromkeys([*facts, *answers]))
