"""Draw a report. In both forms a value is escaped unless the template says otherwise."""

import re
from pathlib import Path
from typing import Any

import jinja2

from towpath.model.config import shell_text
from towpath.model.money import Tally
from towpath.views import counted, duration, one_line
from towpath.views.final_review import tally
from towpath.views.report import Report

MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#]|^[-+=]")
NUMBERED = re.compile(r"^\d+(?=[.)](?: |$))")
LIVE = re.compile(r"(?i)[@#](?=\S)|:(?=//|[\w+-]+:)|\bwww(?=\.)|\bgh(?=-\d)")
"""Where a forge would find a mention, an issue, a link or an emoji, even in escaped text."""
BREAK = "\u2060"
LONGEST_TEXT = 2000


class Markdown(str):
    """Text that is safe as it is."""


def as_markdown(report: Report) -> str:
    found = templates(finalize=as_text)
    found.filters["code"] = _as_code
    return re.sub(r"\n{3,}", "\n\n", found.get_template("report.md").render(report=report)).strip()


def as_page(report: Report) -> str:
    return templates(autoescape=True).get_template("page.html").render(report=report)


def templates(*folders: Path, **options: Any) -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).parent]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        **options,
    )
    found.filters |= {"shell": shell_text, "time": _time, "counted": counted, "dollars": _dollars}
    found.filters["tally"] = tally
    return found


def _time(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds < 10 else duration(seconds)


def _dollars(spent: Tally) -> str:
    if spent.unpriced and spent.unpriced == spent.turns:
        return "unknown"
    return f"${spent.usd:.2f}{'+' * bool(spent.unpriced)}"


def as_text(value: object) -> str:
    if isinstance(value, Markdown):
        return value
    inert = LIVE.sub(rf"\g<0>{BREAK}", one_line(str(value), LONGEST_TEXT))
    return NUMBERED.sub(r"\g<0>\\", MARKUP.sub(r"\\\g<0>", inert))


def _as_code(text: str, in_table: bool = False) -> Markdown:
    line = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    padded = f" {line} " if "`" in line or not line else line
    return Markdown(fence + (re.sub(r"(\\*)\|", r"\1\1\\|", padded) if in_table else padded) + fence)
