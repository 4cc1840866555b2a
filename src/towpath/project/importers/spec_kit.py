"""Spec Kit's `tasks.md`. Phases run in order; user stories and neighbouring `[P]` tasks run side by side."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby

from towpath.project.importers.draft import Draft, Item, paragraphs, require_few, some
from towpath.project.importers.outline import Box, Outline, Section
from towpath.project.importers.prose_order import orderings

ID = r"T\d{3,6}[a-z]?\b"
TASK = re.compile(rf"[*`\[]*({ID})[*`\]:.]*((?:\s*[*`]*\[(?:P|US\d+)\][*`]*)*)\s*(.*)", re.I | re.S)
DEPENDS = re.compile(r"\bdepends(?:\s+on|:)([^();]*)", re.IGNORECASE)
SPAN = re.compile(rf"\b({ID})(?:\s*(?:[-\u2013\u2014]|to|through)\s*({ID}))?", re.IGNORECASE)
PHASE = re.compile(r"\W*phase\b", re.IGNORECASE)
STORY = re.compile(r"\buser\s+story\s+(\d+)|\bUS(\d+)\b", re.IGNORECASE)
DEPENDENCIES = re.compile(r"\W*(?:\w+\s+)?dependenc", re.IGNORECASE)
LONGEST_CONTEXT = 2_000
GUIDANCE = """The tasks come from Spec Kit's {}.
Read the spec.md and plan.md beside it, if the repository has them.
Each task lands alone, and only if the checks pass. So mark a test of what a later task builds as an expected
failure, and remove such a mark once your task makes its test pass."""


def recognises(outline: Outline) -> bool:
    numbered = [bool(TASK.fullmatch(box.text)) for each in outline.sections for box in each.outer_boxes]
    has_phases = any(PHASE.match(section.title) for section in outline.sections)
    return any(numbered) and (has_phases or 2 * sum(numbered) > len(numbered))


def read(outline: Outline) -> Draft:
    boxes = [box for section in outline.sections for box in section.outer_boxes]
    require_few(outline.path, len(boxes))
    order, items = Order(outline), []
    for phase in _phases(outline.sections):
        items += order.add(phase)
    title = next((section.title for section in outline.sections if section.level == 1), "")
    source = "/".join(outline.path.absolute().parts[-3:])
    goal = paragraphs(re.sub(r"(?i)^tasks:\s*", "", title), GUIDANCE.format(source))
    draft = Draft(outline.path, "Spec Kit tasks", goal, items)
    if unclear := [n + 1 for n in _about_dependencies(outline.sections) if not order.obey(outline.lines[n])]:
        draft.notes.append(f"These lines state no clear order, so they are not followed: {some(unclear)}.")
    if stray := [box.lines.start + 1 for box in boxes if box.mark == "open" and not TASK.fullmatch(box.text)]:
        draft.notes.append(f"These lines have no id such as T001, so they are not built: {some(stray)}.")
    return draft


def _phases(sections: list[Section]) -> list[list[Section]]:
    phases: list[list[Section]] = []
    for section in sections:
        if section.level <= 2 or PHASE.match(section.title):
            phases.append([])
        phases[-1].append(section)
    return [phase for phase in phases if any(map(_tasks, phase))]


def _about_dependencies(sections: list[Section]) -> Iterator[int]:
    """The lines under such a heading, and under its subheadings."""
    level = None
    for section in sections:
        if level is None or section.level <= level:
            level = section.level if DEPENDENCIES.match(section.title) and not _tasks(section) else None
        if level is not None and not _tasks(section):
            yield from range(section.start, section.end)


class Order:
    """Gives each open task what it has to wait for."""

    def __init__(self, outline: Outline) -> None:
        self.outline, self.needs = outline, 0
        self.ids = sorted(_id(found[1]) for each in outline.sections for _, found in _tasks(each))
        self.shared: list[str] = []
        """The last tasks of the phases that every story builds on."""
        self.stories: dict[str, list[str]] = {}
        """The last tasks of each story since then."""
        self.open: dict[str, list[Item]] = {}
        """What is left to build of each task and story, by its name."""

    def add(self, phase: list[Section]) -> list[Item]:
        story = next((found[1] or found[2] for found in STORY.finditer(phase[0].title)), None)
        ends = [name for last in self.stories.values() for name in last] if story is None else []
        last = self.stories.get(story, self.shared) if story else ends or self.shared
        items, about_phase = [], self._context(phase[0])
        for section in phase:
            context = paragraphs(about_phase, self._context(section) * (section is not phase[0]))
            for step in _steps(section):
                made = [self._item(box, found, context, last) for box, found in step]
                last = [item.id for item in made if item.mark == "open"] or last
                items += made
        for item in (item for item in items if item.mark == "open"):
            for name in (item.id, f"US{story}"):
                self.open.setdefault(name, []).append(item)
        if story:
            self.stories[story] = last
        else:
            self.shared, self.stories = last, {}
        return items

    def obey(self, line: str) -> bool:
        """Add the needs that a line of the section on dependencies states, if it is clear."""
        pairs = orderings(line, self._names)
        for earlier, later in pairs or ():
            needs = [item.id for name in earlier for item in self.open.get(name, ())]
            for item in (item for name in later for item in self.open.get(name, ())):
                self._count(len(needs))
                item.needs = [*item.needs, *(need for need in needs if need != item.id)]
        return pairs is not None

    def _names(self, text: str) -> list[str]:
        """Its tasks, or else its stories."""
        tasks = list(dict.fromkeys(self._spanned(text)))
        return tasks or list({f"US{found[1] or found[2]}": None for found in STORY.finditer(text)})

    def _context(self, section: Section) -> str:
        return self.outline.prose(section)[:LONGEST_CONTEXT].removesuffix("---")

    def _item(self, box: Box, found: re.Match[str], context: str, last: Sequence[str]) -> Item:
        name, brief = _id(found[1]), self.outline.brief(box, found[3])
        named = (each for each in self._spanned("; ".join(DEPENDS.findall(brief))) if each != name)
        needs = [*last, *named] if box.mark == "open" else []
        self._count(len(last) if box.mark == "open" else 0)
        title = re.sub(r"(?i)\(depends[^()]*\)", "", found[3]).strip() or name
        return Item(
            name, title, paragraphs(brief, context and f"It is a part of:\n{context}"), box.mark, needs
        )

    def _spanned(self, text: str) -> Iterator[str]:
        for first, last in SPAN.findall(text):
            low, high = _id(first), _id(last or first)
            between = self.ids[bisect_left(self.ids, low) : bisect_right(self.ids, high)]
            self._count(len(between))
            yield from (low, *between, high)

    def _count(self, needs: int) -> None:
        self.needs += needs
        require_few(self.outline.path, 0, self.needs)


def _tasks(section: Section) -> list[tuple[Box, re.Match[str]]]:
    return [(box, found) for box in section.outer_boxes if (found := TASK.fullmatch(box.text))]


def _steps(section: Section) -> Iterator[list[tuple[Box, re.Match[str]]]]:
    """One task, or a row of parallel ones."""
    for is_parallel, row in groupby(_tasks(section), lambda task: "[P]" in task[1][2].upper()):
        tasks = list(row)
        yield from [tasks] if is_parallel else ([task] for task in tasks)


def _id(text: str) -> str:
    return text.capitalize()
