"""Commit subjects that look like the repository's own."""

import re
from collections.abc import Iterable, Sequence

CONVENTIONAL = re.compile(
    r"(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\([^()]*\))?!?: +"
)
AUTOMATIC = re.compile(r'Merge |Revert "|Initial commit$|(?:fixup|squash)! |v?\d+\.\d+')
JOINERS = "\u200c\u200d"
"""Unprintable, yet part of Persian words and of emoji."""
TYPES = {
    "fix": r"(fix|repair|correct|prevent|resolve)\b",
    "docs": r"document\b|(add|update|write|improve) (the )?(docs|documentation|readme)\b",
    "test": r"test\b|(add|write) (\w+ )?tests\b",
    "refactor": r"(refactor|rename|extract|simplify|move)\b",
    "chore": r"(bump|upgrade)\b",
}


def subject(title: str, recent_subjects: Sequence[str]) -> str:
    line = " ".join("".join(char if char.isprintable() or char in JOINERS else " " for char in title).split())
    recent = [each for each in recent_subjects if each.strip() and not AUTOMATIC.match(each)]
    if not recent:
        return line
    prefix, words = _split(line)
    if not prefix and _most(bool(CONVENTIONAL.match(each)) for each in recent):
        kind = next((kind for kind, verbs in TYPES.items() if re.match(verbs, words.lower())), "feat")
        prefix = f"{kind}: "
        if kind in ("fix", "refactor"):
            words = re.sub(rf"(?i)^{kind}:? (?=\S)", "", words)
    if re.match(r"[^\W\d_][a-z]*(?: |$)", words):  # `CSV`, `iOS` and `to_csv` keep their case.
        initials = [_split(each)[1][:1] for each in recent]
        lower = _most(initial.islower() for initial in initials if initial.isalpha())
        words = (words[0].lower() if lower else words[0].upper()) + words[1:]
    if not words.endswith(("...", "?", "!")):
        words = words.removesuffix(".") + ("." if _most(each.endswith(".") for each in recent) else "")
    return prefix + words


def _split(line: str) -> tuple[str, str]:
    prefix = CONVENTIONAL.match(line)
    return (prefix[0], line[prefix.end() :]) if prefix else ("", line)


def _most(votes: Iterable[bool]) -> bool:
    return sum(1 if vote else -1 for vote in votes) > 0
