"""Read the project's own prompts from the owner's checkout, and refuse a faulty one."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from towpath.model.errors import BadInput
from towpath.phases.judges import JUDGES
from towpath.phases.ratchet.cases import shipped, shown_in
from towpath.project.files import nearest, read_text
from towpath.prompts import own

SHARED = {"last_attempt": "coder", "second_voice": "plan_reviewer", "reviser": "plan_reviser"}
"""The roles whose prompt has another name."""


def known(name: str) -> str:
    names = own.names()
    if name not in names:
        near = SHARED.get(name) or nearest(name, names)
        fix = f"Did you mean {near!r}?" if near else "`towpath prompt` lists them."
        raise BadInput("bad_prompt", f"No prompt is named {name!r:.80}.", fix=fix)
    return name


def read_prompt(name: str, path: Path) -> str:
    """A prompt that has shipped cases is also rendered for each of them."""
    text = read_text(path)
    own.check(known(name), text, str(path))
    if judge := JUDGES.get(name):
        for case in shipped(name):
            own.render(name, text, judge.values(shown_in(case, name)), str(path))
    return text


def read_prompts(root: Path, paths: Mapping[str, str]) -> dict[str, str]:
    return {known(name): read_prompt(name, root / Path(path).expanduser()) for name, path in paths.items()}


def described(texts: Mapping[str, str]) -> Iterator[str]:
    for name, text in texts.items():
        left_out = ", ".join(own.check(name, text, name))
        yield f"The {name} prompt is the project's own." + f" It leaves out: {left_out}." * bool(left_out)
