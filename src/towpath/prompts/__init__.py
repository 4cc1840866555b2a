"""One Markdown template a role. Stable text comes first, so that it caches."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from towpath.model.config import shell_text

if TYPE_CHECKING:
    import jinja2


def render(role: str, **values: object) -> str:
    text = _templates().get_template(f"{role}.md").render(values)
    return text.encode(errors="replace").decode()


def fenced(text: str) -> str:
    """Outside text, in a fence that it cannot close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text.rstrip()}\n{fence}"


@cache
def _templates() -> "jinja2.Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"fenced": fenced, "shell": shell_text}
    return templates
