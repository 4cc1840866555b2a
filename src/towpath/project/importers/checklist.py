"""A Markdown checklist, built in order: each `### Task N:` section, or else each checkbox."""

import re

from towpath.project.importers.draft import Draft, Item, in_order, paragraphs, require_few, some
from towpath.project.importers.outline import Outline, Section

TASK = re.compile(
    r"(?:task|iteration)\s+(\d+(?:\.\d+)*[a-z]?)\b[\s*:.)\u2013\u2014-]*(.*)", re.I | re.ASCII | re.S
)
VALIDATION = re.compile(r"validation\s+commands?:?", re.IGNORECASE)


def read(outline: Outline) -> Draft:
    checks = [section for section in outline.sections if VALIDATION.fullmatch(section.title)]
    work = [section for section in outline.sections if not VALIDATION.fullmatch(section.title)]
    has_headings = any(TASK.fullmatch(section.title) for section in work)
    items, around = _by_heading(outline, work) if has_headings else _by_box(outline, work)
    goal = paragraphs(*around, *(outline.text(each.start, each.end) for each in checks)).lstrip("# ")
    commands = [command for section in checks for command in section.commands]
    draft = Draft(outline.path, "a checklist", goal, in_order(items), commands)
    if has_headings and (stray := _stray(work)):
        draft.notes.append(f"These lines are under no Task heading, so they are only context: {some(stray)}.")
    return draft


def _by_box(outline: Outline, sections: list[Section]) -> tuple[list[Item], list[str]]:
    boxes = [(section, box) for section in sections for box in section.outer_boxes if box.text]
    require_few(outline.path, len(boxes))
    items = []
    for number, (section, box) in enumerate(boxes, 1):
        place = f"It is listed under: {section.title:.200}" * (section.level > 1)
        items.append(
            Item(f"task-{number}", box.text, paragraphs(outline.brief(box, box.text), place), box.mark)
        )
    return items, list(map(outline.prose, sections))


def _by_heading(outline: Outline, sections: list[Section]) -> tuple[list[Item], list[str]]:
    items, around = [], []
    for found, group in _grouped(sections):
        text = outline.text(group[0].start, group[-1].end)
        if found:
            is_done = {box.mark for section in group for box in section.boxes} == {"done"}
            items.append(Item(f"task-{found[1]}", found[2] or found[0], text, "done" if is_done else "open"))
        else:
            around.append(text)
    return items, around


def _grouped(sections: list[Section]) -> list[tuple[re.Match[str] | None, list[Section]]]:
    """A task takes the deeper headings that follow it."""
    groups: list[tuple[re.Match[str] | None, list[Section]]] = []
    for section in sections:
        if groups and groups[-1][0] and section.level > groups[-1][1][0].level:
            groups[-1][1].append(section)
        else:
            groups.append((TASK.fullmatch(section.title), [section]))
    return groups


def _stray(sections: list[Section]) -> list[int]:
    outside = (group[0] for found, group in _grouped(sections) if not found)
    return [box.lines.start + 1 for section in outside for box in section.outer_boxes if box.mark == "open"]
