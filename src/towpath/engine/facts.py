"""The owner's answers, kept for later runs."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations

from towpath.engine.ledger import Ledger
from towpath.model.decisions import Fact
from towpath.model.events import FactRecorded, FactRetired
from towpath.model.state import Asked

MOST_FACTS = 50
"""How many of the newest go into a prompt."""


def about(question: str, facts: Mapping[str, Fact]) -> dict[str, Fact]:
    """Those that can settle this question."""
    gist = _gist(question)
    return {name: fact for name, fact in facts.items() if not fact.reserved and _gist(fact.question) == gist}


def clashes(facts: Mapping[str, Fact]) -> list[str]:
    """Each pair that answers one question in two ways, with the command that settles it."""
    alike: dict[tuple[str, ...], list[tuple[str, Fact]]] = defaultdict(list)
    for name, fact in facts.items():
        if not fact.reserved:
            alike[_gist(fact.question)].append((name, fact))
    return [
        f'Facts {old} and {new} clash on "{a.question}": "{a.answer}" against "{b.answer}". '
        f"`towpath facts --retire {old}` keeps the later one."
        for group in alike.values()
        for (old, a), (new, b) in combinations(group, 2)
        if a.answer != b.answer
    ]


def remember(ledger: Ledger, asked: Asked) -> None:
    """The owner's answer supersedes what they had said before they were asked. Anything later may clash."""
    project, decision, answer = ledger.project, asked.decision, asked.answer
    stale = [name for name, f in project.facts.items() if (f.run, f.decision) == (ledger.id, asked.id)]
    fresh = []
    if answer and answer.by == "human" and decision.task:
        is_reserved = decision.reserved is not None
        fresh.append(Fact(decision.question, answer.words(decision), ledger.id, asked.id, is_reserved))
        stale += about(decision.question, project.facts_before(asked.opened_at))
    project.record(*map(FactRetired, dict.fromkeys(stale)), *map(FactRecorded, fresh))


def settled_for(ledger: Ledger, task: str | None = None) -> tuple[str, ...]:
    """What an agent need not ask: the project's facts, and the answers to this task's questions."""
    facts = [
        f"{fact.question} {fact.answer}"
        + " (That was for an earlier run: ask again before you act on it.)"
        * (fact.reserved and fact.run != ledger.id)
        for fact in ledger.project.facts.values()
    ]
    answers = [
        f"{asked.decision.question} {asked.answer.words(asked.decision)}"
        for asked in ledger.state.decisions.values()
        if task and asked.decision.task == task and asked.answer and not asked.superseded
    ]
    return tuple(dict.fromkeys([*facts[-MOST_FACTS:], *answers]))


def _gist(question: str) -> tuple[str, ...]:
    """Its words and signs, without case, spacing or the punctuation of a sentence."""
    return tuple(re.findall(r"\w+|[^\w\s?!.,:;]", question.casefold()))
