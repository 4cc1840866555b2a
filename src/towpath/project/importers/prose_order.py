"""What a line of prose says must come first: "B depends on A", "A blocks B", "A -> B -> C"."""

import re
from collections.abc import Callable
from itertools import pairwise

FOLLOWS = r"\b(?:depends?\s+on|requires?|after)\b"
PRECEDES = r"\b(?:blocks?|before)\b"
ARROW = r"->|\N{RIGHTWARDS ARROW}"
RELATION = re.compile(f"({FOLLOWS}|{PRECEDES}|{ARROW})", re.IGNORECASE)
CLAUSE_END = re.compile(r";|\.\s|\s[-\u2013\u2014]\s(?!T\d)")
HEDGE = re.compile(r"\b(?:no|not|may|might|independent\w*|parallel)\b.*", re.IGNORECASE)


def orderings(line: str, names_in: Callable[[str], list[str]]) -> list[tuple[list[str], list[str]]] | None:
    """Pairs of what comes earlier and what later. None if it relates names in a way that is not clear."""
    found = []
    subject = names_in(RELATION.split(line)[0])
    for clause in CLAUSE_END.split(line):
        parts = RELATION.split(HEDGE.sub("", clause))
        groups, relations = [names_in(part) for part in parts[::2]], parts[1::2]
        is_chain = all(re.fullmatch(ARROW, relation) for relation in relations)
        if (not relations and len(groups[0]) > 1 and not HEDGE.search(clause)) or (
            not is_chain and any(groups[1:-1])
        ):
            return None
        for (left, right), relation in zip(pairwise(groups), relations, strict=True):
            left = left or ([] if is_chain else subject)
            found.append((right, left) if re.fullmatch(FOLLOWS, relation, re.IGNORECASE) else (left, right))
    return found
