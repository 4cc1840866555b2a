"""A project's own templates. They run in a sandbox, and use only what the built-in one uses."""

import re
import traceback
from collections.abc import Iterator, Mapping
from functools import cache

from jinja2 import Template, TemplateSyntaxError, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from towpath.model.errors import BadInput
from towpath.project.files import nearest
from towpath.prompts import FOLDER, equipped

LONGEST_TEMPLATE = 100_000
INCLUDE = re.compile(r'\{% include "(\w+)\.md" %\}\n')
OURS = "<template>"
"""Jinja's file name, in a traceback, for a template that came from a string."""


def names() -> list[str]:
    """The prompts that can be overridden: every template but the parts of others, and one report."""
    templates = {path.stem: path.read_text() for path in FOLDER.glob("*.md")}
    parts = {part for text in templates.values() for part in INCLUDE.findall(text)}
    return sorted(templates.keys() - parts - {"plan_review_record"})


def built_in(name: str) -> str:
    """In one piece. An include drops its last line break, as a tag at its end does anyway."""

    def inlined(include: re.Match[str]) -> str:
        part = built_in(include[1])
        return part if part.endswith("%}\n") else part[:-1]

    return INCLUDE.sub(inlined, (FOLDER / f"{name}.md").read_text())


def render(name: str, text: str, values: Mapping[str, object], source: str) -> str:
    try:
        return _compiled(text).render(values)
    except Exception as error:  # A template can divide by zero as well as any program.
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == OURS]
        raise _faulty(name, source, frames[-1].lineno if frames else None, str(error)) from None


def check(name: str, text: str, source: str) -> list[str]:
    """Refuse what can be told to be wrong without rendering it. Gives the values that it leaves out."""
    if len(text) > LONGEST_TEMPLATE:
        raise _faulty(name, source, None, f"it is over the limit of {LONGEST_TEMPLATE:,} characters")
    given = {value for value, _ in _uses(built_in(name))}
    try:
        _compiled(text)
        used = list(_uses(text))
    except TemplateSyntaxError as error:
        raise _faulty(name, source, error.lineno, str(error.message)) from None
    except RecursionError:
        raise _faulty(name, source, None, "it is nested too deeply") from None
    for value, line in used:
        if value not in given:
            near = nearest(value, given)
            fix = f"Did you mean {near!r}?" if near else f"It has: {', '.join(sorted(given))}."
            raise _faulty(name, source, line, f"the {name} prompt has no value {value!r}", fix)
    if not used:
        fix = f'Start from `towpath prompt {name}`, or begin it with {{% include "{name}.md" %}}.'
        raise _faulty(name, source, None, "it uses no value, so the agent would not be shown its work", fix)
    left_out = given - {value for value, _ in used}
    return sorted(value for value in left_out if value[0] != "." and value.rpartition(".")[0] not in left_out)


def _uses(text: str) -> Iterator[tuple[str, int]]:
    """Each value, such as `task` and `task.title`, with its line. A loop variable's field is `.name`."""
    tree = _sandbox().parse(text)
    outer = meta.find_undeclared_variables(tree)
    for node in tree.find_all((nodes.Name, nodes.Getattr, nodes.Getitem)):
        if path := _path(node, outer):
            yield path, node.lineno
    for call in tree.find_all((nodes.Filter, nodes.Test)):  # Under an `if`, Jinja would wait to be asked.
        if (name := getattr(call, "name", "")) not in _sandbox().filters | _sandbox().tests:
            raise TemplateSyntaxError(f"No {type(call).__name__.lower()} named {name!r}", call.lineno)
    for tag in tree.find_all((nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)):
        part = getattr(getattr(tag, "template", None), "value", None)
        if not isinstance(tag, nodes.Include) or part not in {path.name for path in FOLDER.glob("*.md")}:
            raise TemplateSyntaxError("it can only include a built-in template, by its name", tag.lineno)
        yield from ((value, tag.lineno) for value, _ in _uses((FOLDER / part).read_text()))


def _path(node: nodes.Node, outer: set[str]) -> str | None:
    match node:
        case nodes.Name(name=name):
            return name if name in outer else None
        case nodes.Getattr(node=nodes.Name(name="loop")):
            return None
        case (
            nodes.Getattr(node=owner, attr=field)
            | nodes.Getitem(node=owner, arg=nodes.Const(value=str(field)))
        ):
            return f"{_path(owner, outer) or ''}.{field}"
    return None


def _faulty(name: str, source: str, line: int | None, cause: str, fix: str = "") -> BadInput:
    message = f"{source}{f', line {line}' if line else ''}: {cause.rstrip('.')}."
    return BadInput("bad_prompt", message, fix=fix or f"Compare it with `towpath prompt {name}`.")


@cache
def _compiled(text: str) -> Template:
    return _sandbox().from_string(text)


@cache
def _sandbox() -> ImmutableSandboxedEnvironment:
    sandbox = equipped(ImmutableSandboxedEnvironment)
    sandbox.globals.clear()
    return sandbox
