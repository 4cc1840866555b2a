"""Refuse a declared action through which an argument could become code."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from towpath.model.actions import Action
from towpath.model.config import Config

NAME = re.compile(r"[A-Za-z_][\w-]{0,63}", re.ASCII)
PLACE = re.compile(rf"\{{({NAME.pattern})\}}", re.ASCII)
INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|ruby|perl|env")


def action_faults(config: Config) -> Iterator[tuple[str, str]]:
    """Each is a cause and its fix."""
    for name, action in config.actions.items():
        for each in (each for each in (name, *action.arguments) if not NAME.fullmatch(each)):
            yield f"actions: {each!r:.80} is not a name", "Use letters, digits, '-' and '_'."
        for cause, fix in _faults(action):
            yield f"actions.{name}: {cause}", fix


def _faults(action: Action) -> Iterator[tuple[str, str]]:
    if not "".join(action.command[:1]).strip():
        yield "it names no program", 'Set command = ["PROGRAM", "{argument}"].'
    for name in (name for name, values in action.arguments.items() if values == ()):
        yield f"the argument {name} has no value to choose", "List its values, or say in words what it is."
    is_code = True
    for word in action.command:
        whole = PLACE.fullmatch(word)
        if whole and whole[1] not in action.arguments:
            yield f"{word} is not among its arguments", f'Add arguments.{whole[1]} = "WHAT IT IS".'
        elif whole and is_code and isinstance(action.arguments[whole[1]], str):
            yield (
                f"{word} would be run as code",
                "Name a script of yours there, and put the argument after it.",
            )
        elif not whole and action.arguments.keys() & set(PLACE.findall(word)):
            fix = 'Make it a word of its own, as in ["--to", "{to}"], or read the JSON on stdin.'
            yield f"{word!r:.80} has an argument inside it", fix
        is_code = is_code and bool(word.startswith("-") or INTERPRETER.fullmatch(PurePosixPath(word).name))
