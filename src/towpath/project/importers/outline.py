"""The headings and checkboxes of a Markdown file. Those in code blocks and comments are not among them."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent

from markdown_it.token import Token

from towpath.project.files import read_text
from towpath.project.importers.draft import Mark, paragraphs, unusable
from towpath.project.markdown import blocks

FRONT_MATTER = re.compile(r"\A\s*---\n(?=\w[\w-]*:).*?\n---\n", re.DOTALL)
BOX = re.compile(r"\[(\s*|\s*[xX✓✔]\s*|[^\w\s\]])\](?!\()\s*(.*)", re.DOTALL)


@dataclass
class Box:
    lines: range
    """With all that is nested in it."""
    text: str
    mark: Mark
    is_nested: bool


@dataclass
class Section:
    """A heading, and what comes before the next one."""

    level: int
    title: str
    start: int
    end: int = 0
    boxes: list[Box] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    """What its lists and code blocks hold, read as commands."""

    @property
    def outer_boxes(self) -> list[Box]:
        return [box for box in self.boxes if not box.is_nested]


@dataclass
class Outline:
    path: Path
    lines: list[str]
    sections: list[Section]

    def text(self, start: int, end: int) -> str:
        return dedent("\n".join(self.lines[start:end])).strip()

    def prose(self, section: Section) -> str:
        """Without its checkboxes."""
        boxed = {line for box in section.outer_boxes for line in box.lines}
        return "\n".join(self.lines[n] for n in range(section.start, section.end) if n not in boxed).strip()

    def brief(self, box: Box, text: str) -> str:
        """Its own words, and then whatever is nested in it."""
        return paragraphs(text, self.text(box.lines.start + 1 + box.text.count("\n"), box.lines.stop))


def read_outline(path: Path) -> Outline:
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    text = FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    tokens, lines = (
        blocks(text, str(path), "bad_plan", html=True),
        [line.rstrip() for line in text.split("\n")],
    )
    sections, boxed_until = [Section(0, "", 0)], 0
    for index, token in enumerate(tokens):
        section, (start, end) = sections[-1], token.map or (0, 0)
        if token.type == "heading_open" and token.level == 0:
            section.end = start
            sections.append(Section(int(token.tag[1]), tokens[index + 1].content.strip("*_ "), start))
        elif token.type == "fence":
            section.commands += _script(token)
        elif token.type == "list_item_open" and tokens[index + 1].type == "paragraph_open":
            words = tokens[index + 2].content
            if found := BOX.fullmatch(words):
                words, mark = found[2], _mark(path, start, found[1].strip())
                section.boxes.append(Box(range(start, end), words, mark, start < boxed_until))
                boxed_until = max(end, boxed_until)
            section.commands += re.findall(r"`([^`]+)`", words)[:1] or [words] * bool(words)
    sections[-1].end = len(lines)
    return Outline(path, lines, sections)


def _script(fence: Token) -> list[str]:
    lines = map(str.strip, fence.content.replace("\\\n", " ").split("\n"))
    return [line.removeprefix("$ ") for line in lines if line and not line.startswith("#")]


def _mark(path: Path, line: int, sign: str) -> Mark:
    """Tools differ on what `[-]` and its like mean."""
    if sign not in "xX✓✔":
        raise unusable(path, f"line {line + 1} is marked [{sign}]", "Mark it [ ] to build it, or [x] not to.")
    return "done" if sign else "open"
