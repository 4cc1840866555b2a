"""What every format is read into, and how that becomes a plan."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import shorten
from typing import Literal

from towpath.model.errors import BadInput
from towpath.model.plan import Plan, PlanCommands, Task
from towpath.project.plans import MAX_TASKS, MOST_NEEDS, check_plan

Mark = Literal["open", "done", "set aside"]

LONGEST_TITLE = 100


@dataclass
class Item:
    id: str
    title: str
    brief: str
    mark: Mark
    needs: Sequence[str] = ()


@dataclass
class Draft:
    path: Path
    format: str
    goal: str
    items: list[Item]
    validation: Sequence[str] = ()
    """Shell commands that have to pass after every task."""
    notes: list[str] = field(default_factory=list)


def unusable(path: Path, cause: str, fix: str) -> BadInput:
    return BadInput("bad_plan", f"{path}: {cause}.", fix=fix)


def require_few(path: Path, tasks: int, needs: int = 0) -> None:
    for count, most, what in ((tasks, MAX_TASKS, "tasks"), (needs, MOST_NEEDS, "dependencies")):
        if count > most:
            raise unusable(path, f"it is over the limit of {most:,} {what}", "Split it into several runs.")


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(part.strip() for part in parts if part and part.strip())


def titled(title: str, text: str | None) -> str:
    return f"{title}:\n{text}" if text and text.strip() else ""


def in_order(items: list[Item]) -> list[Item]:
    """Each that is open waits for the open one before it."""
    before: list[str] = []
    for item in (item for item in items if item.mark == "open"):
        item.needs, before = [*before, *item.needs], [item.id]
    return items


def some(names: Sequence[object]) -> str:
    return shorten(", ".join(map(str, names[:100])), 200, placeholder=" ...")


def finish(draft: Draft) -> tuple[Plan, tuple[str, ...]]:
    items = draft.items
    require_few(draft.path, len(items), sum(len(item.needs) for item in items))
    done = {item.id for item in items if item.mark == "done"}
    aside = _with_dependants(items, (item.id for item in items if item.mark == "set aside"))
    _require_unique(draft)
    tasks = tuple(_task(item, done) for item in items if item.mark == "open" and item.id not in aside)
    if not tasks:
        cause = f"none of its {len(items)} tasks is left to build" if items else "it holds no task"
        raise unusable(draft.path, cause, "Add an open task. For a document, use `towpath run --from FILE`.")
    plan = Plan(tasks, draft.goal, commands=_commands(draft.validation))
    try:
        check_plan(plan)
    except BadInput as error:
        raise unusable(draft.path, error.problem.message.removesuffix("."), error.problem.fix) from None
    notes = [
        f"Read {draft.path.name} as {draft.format}: {len(tasks)} to build, {len(done)} already done. "
        "Each task costs at least a coder's turn and a reviewer's, however small it is."
    ]
    if left_out := [item.id for item in items if item.id in aside]:
        notes.append(f"Left out, as set aside or in need of one that is: {some(left_out)}.")
    return plan, (*notes, *draft.notes)


def _require_unique(draft: Draft) -> None:
    """Among the done ones too, since a need must name one task."""
    seen: set[str] = set()
    for item in draft.items:
        if item.id in seen:
            raise unusable(
                draft.path, f"it has a duplicate task id, {item.id!r:.120}", "Renumber one of them."
            )
        seen.add(item.id)


def _with_dependants(items: list[Item], names: Iterable[str]) -> set[str]:
    needed_by = defaultdict(list)
    for item in (item for item in items if item.mark == "open"):
        for need in item.needs:
            needed_by[need].append(item.id)
    found = list(names)
    for name in found:
        found += needed_by.pop(name, ())
    return set(found)


def _task(item: Item, done: set[str]) -> Task:
    title = " ".join(item.title.split())
    short = title if len(title) <= LONGEST_TITLE else f"{title[: LONGEST_TITLE - 3].rstrip()}..."
    brief = paragraphs(title * (short != title and title not in item.brief), item.brief) or title
    return Task(item.id, short, brief, needs=tuple(dict.fromkeys(n for n in item.needs if n not in done)))


def _commands(validation: Sequence[str]) -> PlanCommands | None:
    parts = [f"({command})" for command in validation] if len(validation) > 1 else validation
    return PlanCommands(test=" && ".join(parts)) if parts else None
