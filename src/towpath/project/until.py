"""Read `--until` and `--for`. What could be either a command or a sentence is refused, never guessed."""

import re
import shlex
import shutil
from collections.abc import Collection, Sequence

from towpath.model.errors import BadInput
from towpath.model.loops import Until

LONGEST_CONDITION = 10_000
DEFAULT_SECONDS = 6 * 3600
UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
SPAN = r"([0-9]{1,9}(?:\.[0-9]+)?) *([dhms]) *"
PROGRAM = re.compile(r"[\w./-]+", re.ASCII)
OPERAND = re.compile(r"--?\w[\w.,/=:-]*|[\w.:-]*/[\w./:-]*|[\w-]*\.[a-z]\w*|\.", re.ASCII)
"""An option or a path."""
SHELL_OPENING = re.compile(r"[!\[({$`]|\.{0,2}/|\w+=|(cd|exit|export|source|\.)$")
SHELL_INSIDE = re.compile(r"&&| \| |\$\(")


def read_until(conditions: Sequence[str], span: str | None, known: Collection[str]) -> Until:
    """`known` holds the text of the project's own commands."""
    commands, sentences = list[str](), list[str]()
    for text in (condition.strip() for condition in conditions):
        if not text.strip("$ .") or len(text) > LONGEST_CONDITION:
            message = f"A condition has from 1 to {LONGEST_CONDITION:,} characters."
            raise BadInput("bad_condition", message, fix="Write, say, --until '$ make bench'.")
        if text.startswith("$ "):
            commands.append(text[2:].strip())
        else:
            (commands if text in known or _is_command(text) else sentences).append(text)
    return Until(tuple(commands), tuple(sentences), DEFAULT_SECONDS if span is None else seconds_in(span))


def seconds_in(span: str) -> float:
    text = span.strip().lower()
    parts = re.findall(SPAN, text) if re.fullmatch(f"(?:{SPAN}){{1,4}}", text) else []
    seconds = sum(float(number) * UNITS[unit] for number, unit in parts)
    if not 0 < seconds <= 30 * UNITS["d"]:
        message = f"--for {span!r:.80} is not a time above 0 and up to 30 days."
        raise BadInput("bad_usage", message, fix="Give it with its unit, as in 45m, 6h or 1h30m.")
    return seconds


def _is_command(text: str) -> bool:
    if re.search(r"[^\s./][.!?]$", text):
        return False
    first, *rest = text.split()
    looks_runnable = bool(SHELL_OPENING.match(first) or shutil.which(first))
    if PROGRAM.fullmatch(first) and all(map(OPERAND.fullmatch, rest)) and (rest or looks_runnable):
        return True
    if looks_runnable or SHELL_INSIDE.search(text) or (not rest and text.isascii()):
        as_command, as_sentence = shlex.quote(f"$ {text}"), shlex.quote(f"{text}.")
        fix = f"To run it: --until {as_command}. For a judge, end it with a full stop: --until {as_sentence}"
        raise BadInput("unclear_condition", f"{text!r:.200} could be a command or a sentence.", fix=fix)
    return False
