"""Task Master's `tasks.json`. A task is built whole, with its subtasks as the steps of its brief."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from towpath.project.importers.draft import Draft, Item, Mark, paragraphs, require_few, some, titled, unusable
from towpath.project.importers.json_file import read_json, shaped

DEFAULT_TAG = "master"
MARKS: dict[str, Mark] = {
    **dict.fromkeys(("pending", "in-progress", "review"), "open"),
    **dict.fromkeys(("done", "completed"), "done"),
    **dict.fromkeys(("deferred", "cancelled", "blocked"), "set aside"),
}
STEP_WORDS: dict[Mark, str] = {
    "open": "",
    "done": " (already done)",
    "set aside": " (set aside: leave it out)",
}


class Step(Struct, rename="camel"):
    id: int | str
    title: str
    description: str | None = None
    details: str | None = None
    test_strategy: str | None = None
    status: str | None = None
    dependencies: list[int | str] | None = None

    @property
    def text(self) -> str:
        return paragraphs(self.description, self.details, titled("How to test it", self.test_strategy))


class Entry(Step):
    subtasks: list[Step] | None = None


class Tag(Struct):
    tasks: list[Entry]


def tags_in(data: dict[str, Any]) -> dict[str, Any]:
    tags = {name: each for name, each in data.items() if isinstance(each, dict) and "tasks" in each}
    return {DEFAULT_TAG: data} if "tasks" in data and "tasks" not in tags else tags


def read(path: Path, tags: dict[str, Any], tag: str) -> Draft:
    tag = tag or (next(iter(tags)) if len(tags) == 1 else _current_tag(path))
    if tag not in tags:
        raise unusable(path, f"it has no tag {tag!r:.80}, only {some(list(tags))}", f"--plan '{path}#TAG'")
    entries = shaped(path, tags[tag], Tag).tasks
    require_few(path, len(entries))
    steps = {f"{entry.id}.{step.id}": _mark(path, step) for entry in entries for step in entry.subtasks or ()}
    draft = Draft(path, "Task Master tasks", "", [_item(path, entry, steps) for entry in entries])
    if others := [name for name in tags if name != tag]:
        draft.notes.append(f"The tag is {tag}. For another ({some(others)}), give --plan '{path}#TAG'.")
    return draft


def _current_tag(path: Path) -> str:
    state = path.absolute().parent.parent / "state.json"
    is_kept = state.parent.name == ".taskmaster" and state.exists()
    return str((is_kept and read_json(state).get("currentTag")) or DEFAULT_TAG)


def _mark(path: Path, step: Step) -> Mark:
    status = (step.status or "pending").strip().lower().replace("_", "-").replace(" ", "-")
    if status not in MARKS:
        cause = f"task {step.id!r:.80} has the status {step.status!r:.80}"
        raise unusable(path, cause, f"Set it to one of {', '.join(MARKS)}.")
    return MARKS[status]


def _item(path: Path, entry: Entry, steps: dict[str, Mark]) -> Item:
    marked = [(step, _mark(path, step)) for step in entry.subtasks or ()]
    told = (
        paragraphs(f"Step {entry.id}.{step.id}{STEP_WORDS[mark]}: {step.title}", step.text * (mark == "open"))
        for step, mark in marked
    )
    names = [*map(str, entry.dependencies or ())]
    names += (name for step, mark in marked if mark == "open" for name in _names(entry, step, steps))
    parents = (
        name.partition(".")[0] if name in steps else name for name in names if steps.get(name) != "done"
    )
    needs = [name for name in parents if name != str(entry.id)]
    return Item(str(entry.id), entry.title, paragraphs(entry.text, *told), _mark(path, entry), needs)


def _names(parent: Entry, step: Step, steps: dict[str, Mark]) -> Iterator[str]:
    """To a subtask, a bare id means its sibling, if there is one."""
    for name in step.dependencies or ():
        yield sibling if (sibling := f"{parent.id}.{name}") in steps else str(name)
