"""Read a host's result: JSON, or findings in Markdown. What cannot be read never passes for no findings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import msgspec

from towpath.agents.schema import Schema, strict
from towpath.model import encode
from towpath.model.errors import BadInput

FINDING = re.compile(r"finding(?:\s+\d+)?\s*[:.\u2013\u2014-]\s*(\S.*)", re.I | re.S)
MEANT = re.compile(r"(?:\W{0,9}|\S{0,9}#\s?)finding\s?\d*\W{0,3}(?::|$)", re.I)
"""A line that was meant to head a finding."""
NONE = re.compile(r"no\s+findings\.?", re.I)
FIELD = re.compile(r"\s{0,3}(?:[-*+]\s+)?\**(\w+)\**\s*:(?:\*\*)?\s*(\S.*)")
GRAMMAR = "Head each finding `## Finding: TITLE`, or write `## No findings`. Only a title may come before."


@dataclass
class Section:
    number: int
    level: int
    heading: str
    lines: list[tuple[str, bool]] = field(default_factory=list)
    """Each with whether it is code."""


def read_result(text: str, schema: Schema) -> dict[str, Any]:
    shape = strict(schema).get("properties", {}).get("findings", {}).get("items", {}).get("properties", {})
    if "title" in shape and not text.lstrip().startswith("{"):
        return {"findings": [_finding(section, shape) for section in _findings(text)]}
    try:
        encode(result := msgspec.json.decode(text, type=dict))
    except (ValueError, OverflowError, RecursionError) as error:
        raise _fault(f"it is not one JSON object ({error})", "Write JSON that fits the schema.") from None
    return result


def _findings(text: str) -> list[Section]:
    sections = list(_sections(text))
    if len(sections) > 1 and sections[0].level == 1 and not _is_meant(sections[0].heading):
        del sections[0]
    if len(sections) == 1 and NONE.fullmatch(sections[0].heading):
        return []
    if not sections:
        raise _fault("it has neither findings nor the heading `No findings`", GRAMMAR)
    for section in (each for each in sections if not FINDING.fullmatch(each.heading)):
        raise _fault(f"the heading {section.heading!r:.80} on line {section.number} is out of place", GRAMMAR)
    return sections


def _sections(text: str) -> Iterator[Section]:
    """A lesser heading inside a finding is part of it. One in a quotation or a list is marked as such."""
    from towpath.project.markdown import blocks

    tokens = blocks(text, "The result", "bad_result")
    headings = {
        token.map[0]: Section(
            token.map[0] + 1, int(token.tag[1]), "> " * token.level + words.content.strip("*_")
        )
        for token, words in pairwise(tokens)
        if token.type == "heading_open" and token.map and token.markup.startswith("#")
    }
    code = {line for token in tokens if token.type == "fence" and token.map for line in range(*token.map)}
    current = Section(0, 0, "")
    for number, line in enumerate(text.split("\n")):
        new = headings.get(number)
        is_inner = new and new.level > current.level and FINDING.fullmatch(current.heading)
        if new and (not is_inner or _is_meant(new.heading)):
            yield (current := new)
        elif MEANT.match(line) and number not in code:
            raise _fault(f"line {number + 1} names a finding, and is no heading", GRAMMAR)
        else:
            current.lines.append((line, number in code))


def _is_meant(heading: str) -> bool:
    return bool(FINDING.fullmatch(heading) or MEANT.match(heading))


def _finding(section: Section, shape: Schema) -> dict[str, Any]:
    finding: dict[str, Any] = {"title": FINDING.sub(r"\1", section.heading)}
    prose = []
    for line, is_code in section.lines:
        named = None if is_code else FIELD.fullmatch(line.rstrip())
        if named and (name := named[1].lower()) in shape.keys() - finding.keys() - {"detail"}:
            finding[name] = _value(section, name, re.sub(r"^`([^`]+)`$", r"\1", named[2]), shape[name])
        else:
            prose.append(line)
    for name in (name for name, kind in shape.items() if "anyOf" not in kind and name not in finding):
        raise _fault(f"the finding on line {section.number} has no {name}", f"Add a line `{name}: ...`.")
    return finding | {"detail": "\n".join(prose).strip()}


def _value(section: Section, name: str, text: str, kind: Schema) -> str | int:
    kinds = kind.get("anyOf", [kind])
    choices = [choice for each in kinds for choice in each.get("enum", ()) if choice]
    is_number = any(each.get("type") == "integer" for each in kinds)
    if is_number and re.fullmatch(r"[0-9]{1,9}", text):
        return int(text)
    if text.lower() in choices:
        return text.lower()
    if not choices and not is_number:
        return text
    wanted = f"one of {', '.join(choices)}" if choices else "one whole number"
    raise _fault(f"the finding on line {section.number} has {name}: {text!r:.80}", f"Write {wanted} there.")


def _fault(cause: str, fix: str) -> BadInput:
    return BadInput("bad_result", f"The result was not taken: {cause}.", fix=f"{fix} The turn is still open.")
