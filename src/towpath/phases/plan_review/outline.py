"""A plan as named parts, which findings cite and revisions change, and as the passages of its own prose."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise
from pathlib import Path
from typing import Literal, Self

from markdown_it import MarkdownIt
from msgspec.structs import replace

from towpath.journal import Blobs
from towpath.model.errors import BadInput
from towpath.model.plan import Plan
from towpath.model.plan_review import PlanSubmitted
from towpath.project.files import read_text
from towpath.project.importers import read_plan
from towpath.project.importers.outline import FRONT_MATTER
from towpath.project.plans import plan_text

PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
TOP = "(top)"
LONGEST_PLAN = 300_000
REVIEW_HEADING = re.compile(
    r"(?i)[\d. ]*((earlier|previous|plan|product|design|developer experience|engineering) )*"
    r"reviews?( (record|report|notes|findings|comments|history|log))?( ?[(\d].*)?"
)
REVIEW_LINE = re.compile(r"\[p\d+\] ")


@dataclass(frozen=True)
class Passage:
    """A paragraph, a list item, a table's row, a heading or a block of code."""

    kind: Literal["prose", "heading", "code"]
    text: str
    line: int
    level: int = 0


@dataclass(frozen=True)
class Outline:
    text: str
    plan: Plan | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path)
        if not text.strip():
            raise BadInput("bad_plan", f"{path} is empty.", fix="Write the plan there.")
        if len(text) > LONGEST_PLAN:
            message = f"{path} has {len(text):,} characters; a review takes up to {LONGEST_PLAN:,}."
            raise BadInput("file_too_large", message, fix="Split it, and review each part.")
        return cls(text, read_plan(path)[0] if path.suffix.lower() in (".toml", ".json") else None)

    @classmethod
    def of_plan(cls, plan: Plan) -> Self:
        return cls(plan_text(plan), plan)

    @classmethod
    def at(cls, blobs: Blobs, version: PlanSubmitted) -> Self:
        return cls(blobs.text(version.text), version.plan)

    @cached_property
    def parts(self) -> dict[str, str]:
        """By task or by heading. Comments in a plan file, and blank lines, are no part of them."""
        if plan := self.plan:
            tasks = {task.id: plan_text(Plan((task,))) for task in plan.tasks}
            return {TOP: plan_text(replace(plan, tasks=()))} | tasks
        lines, parts = self.text.split("\n"), dict[str, str]()
        numbers = defaultdict[str, Iterator[int]](lambda: count(1))
        starts = [(TOP, 1), *((p.text, p.line) for p in self._markdown if p.kind == "heading")]
        for (title, start), (_, end) in pairwise([*starts, ("", len(lines) + 1)]):
            title = " ".join(title.split())
            names = (f"{title} ({number})" if number > 1 else title for number in numbers[title])
            body = "\n".join(line.rstrip() for line in lines[start - 1 : end - 1] if line.strip())
            parts[next(name for name in names if name not in parts)] = body
        return parts

    @property
    def labelled(self) -> str:
        return "\n\n".join(f"=== part: {name}\n{text}" for name, text in self.parts.items())

    def part_named(self, place: str) -> str | None:
        loosely = (name for name in self.parts if name.casefold() == place.strip("# ").casefold())
        return place if place in self.parts else next(loosely, None)

    def part_citing(self, item: str) -> str | None:
        return next((name for name, text in self.parts.items() if f"[{item}]" in text), None)

    def changes_from(self, old: "Outline") -> set[str]:
        """The parts that were edited, added, removed or moved."""
        ours, theirs = self.parts, old.parts
        order = zip((n for n in ours if n in theirs), (n for n in theirs if n in ours), strict=True)
        moved = {new for new, was in order if new != was}
        return moved | {name for name in ours | theirs if ours.get(name) != theirs.get(name)}

    @cached_property
    def passages(self) -> list[Passage]:
        """Without what an earlier review wrote, and without criteria, which are targets by nature."""
        if not (plan := self.plan):
            return list(_own(self._markdown))
        texts = [plan.goal, *(each.text for each in plan.risks)]
        texts += [text for task in plan.tasks for text in (task.title, task.brief)]
        return [passage for text in texts for passage in _own(list(_passages(textwrap.dedent(text))))]

    def line_of(self, passage: Passage, offset: int, words: str) -> int:
        """The line of the file that holds these words, which are at that offset in the passage."""
        above = passage.text.count("\n", 0, offset)
        if not self.plan:
            return passage.line + above
        found = (self.text.find(each) for each in (passage.text.split("\n")[above], words))
        return self.text.count("\n", 0, next((at for at in found if at >= 0), 0)) + 1

    @cached_property
    def _markdown(self) -> list[Passage]:
        return list(_passages(FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), self.text)))


def _passages(markdown: str) -> Iterator[Passage]:
    cells: list[str] = []
    tokens = PARSER.parse(markdown)
    for before, token in pairwise([*tokens[:1], *tokens]):
        line = token.map[0] + 1 if token.map else 0
        if token.type in ("fence", "code_block"):
            yield Passage("code", token.content, line + (token.type == "fence"))
        elif token.type == "tr_open":
            cells, row = [], line
        elif token.type == "tr_close":
            yield Passage("prose", " | ".join(cells), row)
        elif token.type == "inline":
            if before.type == "heading_open":
                yield Passage("heading", token.content, line, int(before.tag[1]))
            elif before.type == "paragraph_open":
                yield Passage("prose", token.content, line)
            else:
                cells.append(token.content)


def _own(passages: list[Passage]) -> Iterator[Passage]:
    review_level = 0
    for passage in passages:
        if passage.kind == "heading" and (not review_level or passage.level <= review_level):
            review_level = passage.level if REVIEW_HEADING.fullmatch(passage.text) else 0
        if not review_level and not REVIEW_LINE.match(passage.text):
            yield passage
