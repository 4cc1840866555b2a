"""The grammar of `towpath answer`: tokens such as `d1b`, `d2` and `all` first, then free text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from towpath.model.errors import BadInput

TOKEN = re.compile(r"(d[1-9][0-9]{0,5})([a-z])?[:.]?")
LIKE_A_TOKEN = re.compile(r"d[0-9]")


@dataclass(frozen=True)
class Reply:
    picks: dict[str, str | None]
    """The option given for each decision that was named."""
    everything: bool = False
    words: str = ""


def parse(arguments: Sequence[str]) -> Reply:
    """A mistyped token is refused, since as free text it would answer something that was not meant."""
    text, everything = " ".join(arguments), False
    picks: dict[str, str | None] = {}
    words = [(found[0].lower(), found.start()) for found in re.finditer(r"[^\s,]+", text)]
    for (word, start), (following, _) in pairwise([*words, ("", 0)]):
        if token := TOKEN.fullmatch(word):
            if picks.setdefault(token[1], token[2]) != token[2]:
                raise BadInput("bad_answer", f"{token[1]} is answered in two ways.", fix="Give one of them.")
        elif LIKE_A_TOKEN.match(word):
            message = f"{word[:40]!r} is not a decision's id with one letter, such as d1b."
            raise BadInput("bad_answer", message, fix="Mend it, or put words that begin so in --note.")
        elif word == "all" and (not following or LIKE_A_TOKEN.match(following)):
            everything = True  # Otherwise it is the first word of a sentence.
        else:
            return Reply(picks, everything, text[start:].strip())
    return Reply(picks, everything)
