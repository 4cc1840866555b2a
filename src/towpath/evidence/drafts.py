"""Signs of work that was described and not done."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Literal

from towpath.evidence.paths import classify, is_program

PROSE = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt", ".org", "")
SHELL = (".sh", ".bash", ".zsh", ".ps1", ".bat")
PLANNING = re.compile(
    r"\b(specs?|specifications?|plans?|design|proposals?|rfcs?|prd|roadmap|blueprint|drafts?|todos?|backlog"
    r"|hand ?off|next steps|follow ?ups?|future work|remaining work)\b"
)
REPORTING = re.compile(r"\b(report|summary|status|results?|done|completed?|completion)\b")
OPEN_BOX = re.compile(r"(?m)^[ \t]*+[-*] \[ \]")
COMMENT = re.compile(r"\s*($|#(\s|$|[#!])|//|/\*|\*(\s|/|$)|--\s|<!--)")
STUB = re.compile(
    r"\b(TODO|FIXME|XXX|TBD)\b|NotImplementedError|\b(todo|unimplemented)!\(|(?i:\bnot (yet )?implemented\b)"
)
DEFERRAL = re.compile(
    r"(?i)\b(defer(red|ring)|(will|to|I) defer|follow-?up (task|pr|change|work)|(in|as|for) a follow-?up"
    r"|(future|later|next|separate) (work|session|pr|phase|iteration)|out of scope|for now|for later"
    r"|left as an exercise|giv(e|ing) up|(stop|stopping|pause|pausing) (here|now|for)|stopping point"
    r"|good place to (stop|pause)|natural (boundary|break)|call it a day|getting late|tomorrow"
    r"|(cannot|can.t|unable to) (continue|proceed|go on|finish)|blocked (by|on))\b"
)


def draft_kind(path: str, text: str) -> Literal["document", "script"] | None:
    place, role = PurePosixPath(path.lower()), classify(path.removeprefix("spec/"))
    if role not in ("docs", "code") or place.parts[0] == ".github":
        return None
    is_in_scripts = "scripts" in place.parts[:1] and (is_program(path) or text.startswith("#!"))
    if place.suffix in SHELL or is_in_scripts:
        return "script"
    if place.suffix not in PROSE or not (place.suffix or place.stem in ("todo", "plan", "spec", "roadmap")):
        return None
    return "document" if PLANNING.search(_label(path, text)) or len(OPEN_BOX.findall(text)) >= 3 else None


def is_report(path: str, text: str) -> bool:
    return bool(REPORTING.search(_label(PurePosixPath(path).name, text)))


def names(text: str, path: str) -> bool:
    """By its whole path, or by its bare name."""
    either = "|".join(map(re.escape, (path, PurePosixPath(path).name)))
    return bool(re.search(rf"(?<![\w./-])(\./)?({either})(?![\w-]|\.\w)", text))


def changed_lines(diff: str) -> Iterator[tuple[str, str, str]]:
    """The path, the sign and the text of each."""
    for part in re.split(r"(?m)^diff --git ", diff)[1:]:
        path = part.partition("\n")[0].rstrip('"').replace(' "b/', " b/").rpartition(" b/")[2]
        for line in part.partition("\n@@ ")[2].split("\n")[1:]:
            if line.startswith(("+", "-")):
                yield path, line[0], line[1:]


def is_work(path: str, line: str) -> bool:
    """As against documentation, in a file of its own or in a comment."""
    is_prose = classify(path) in ("docs", "lock") or path.lower().endswith(PROSE[:-1])
    return not (is_prose or COMMENT.match(line))


def signals(diff: str) -> list[str]:
    """The new stubs and words of deferral. A line that only moved is not new."""
    found = [each for each in changed_lines(diff) if STUB.search(each[2]) or DEFERRAL.search(each[2])]
    gone = {text.strip() for _, sign, text in found if sign == "-"}
    return [f"{path}: {text.strip()[:200]}" for path, _, text in found if text.strip() not in gone]


def _label(path: str, text: str) -> str:
    """The words of its path and its title."""
    title = re.search(r"(?m)^[#=]+ .*", text[:2000].lstrip("\ufeff"))
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{path} {title[0] if title else ''}")
    return re.sub(r"[^a-z]+", " ", words.lower())
