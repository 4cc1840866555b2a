"""Draw with the report's templates and our own. Every value is escaped, and Markdown can hold no link."""

import time
from functools import cache, lru_cache
from pathlib import Path

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from towpath.views import clock, one_line, printable
from towpath.views.report.render import templates

LONGEST_DOCUMENT = 200_000


def draw(page: str, **values: object) -> str:
    html = _templates().get_template(f"{page}.html").render(values)
    return printable(html.replace("\r\n", "\n"))


def framed(content: str) -> str:
    return draw("frame", content=Markup(content))


def compile_ahead() -> None:
    """So that the first page is as quick as the rest."""
    for name in _templates().list_templates(["html"]):
        _templates().get_template(name)


@cache
def _templates() -> jinja2.Environment:
    found = templates(Path(__file__).with_name("templates"), autoescape=True, auto_reload=False)
    found.filters |= {"markdown": _markdown, "ago": _ago, "clock": clock, "line": one_line}
    found.tests["ending"] = str.endswith
    return found


@lru_cache(maxsize=64)
def _markdown(text: str) -> Markup:
    reader = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference"])
    cut = "\n\n(The rest is in the run's folder.)" * (len(text) > LONGEST_DOCUMENT)
    return Markup(reader.render(text[:LONGEST_DOCUMENT] + cut))


def _ago(at: float) -> str:
    minutes = int(time.time() - at) // 60
    for unit, length in (("d", 1440), ("h", 60), ("m", 1)):
        if minutes >= length:
            return f"{minutes // length}{unit} ago"
    return "just now"
