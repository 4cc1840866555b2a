"""One Markdown template a role. Stable text comes first, so that it caches."""

import re
from collections.abc import Mapping
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, TypeVar

from towpath.model.config import shell_text

if TYPE_CHECKING:
    import jinja2

E = TypeVar("E", bound="jinja2.Environment")

FOLDER = Path(__file__).parent

overrides: ContextVar[Mapping[str, str]] = ContextVar("overrides", default=MappingProxyType({}))
"""The project's own templates, as the run that is being driven recorded them."""


def render(role: str, /, **values: object) -> str:
    return fill(role, overrides.get().get(role), values, f"The project's {role} prompt")


def fill(role: str, template: str | None, values: Mapping[str, object], source: str) -> str:
    """With no template, the built-in one. An error calls the template `source`."""
    if template is None:
        text = _templates().get_template(f"{role}.md").render(values)
    else:
        from towpath.prompts import own

        text = own.render(role, template, values, source)
    return text.encode(errors="replace").decode()


def fenced(text: str) -> str:
    """Outside text, in a fence that it cannot close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text.rstrip()}\n{fence}"


def equipped(environment: type[E]) -> E:
    import jinja2

    templates = environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"fenced": fenced, "shell": shell_text}
    return templates


@cache
def _templates() -> "jinja2.Environment":
    import jinja2

    return equipped(jinja2.Environment)
