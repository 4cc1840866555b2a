"""Read a plan, and refuse a faulty one before anything is paid for."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import cast

from towpath.model.errors import BadInput
from towpath.model.plan import Plan, Task
from towpath.project.files import convert, has_hard_space, nearest, read_toml
from towpath.project.globs import covers, glob_fault, overlap
from towpath.project.render import chosen

__all__ = ["check_plan", "covers", "load_plan", "overlap", "plan_faults", "plan_text", "remaining_path"]

MAX_TASKS = 10_000
MOST_NEEDS = 100_000
MOST_GLOBS = 1000
LONGEST = {"title": 1000, "brief": 500_000, "verify": 30_000, "check": 30_000}
"""In characters. A command is one argument of the shell, which Linux holds to 128 KiB."""
SAFE_ID = re.compile(r"(?!.*\.\.)[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}(?<!\.)(?<!\.lock)")
"""An id becomes part of git refs and file names."""


def load_plan(path: Path) -> Plan:
    plan = convert({"task": []} | read_toml(path, "bad_plan"), Plan, str(path))
    check_plan(plan)
    return plan


def plan_text(plan: Plan) -> str:
    """A plan file that `load_plan` reads back as this plan."""
    import tomlkit

    def legible(value: object) -> object:
        if isinstance(value, dict):
            return {key: legible(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(legible, value))
        is_prose = isinstance(value, str) and "\n" in value and "\r" not in value and value[0] != "\n"
        return tomlkit.string(str(value), multiline=True) if is_prose else value

    return tomlkit.dumps(cast(dict[str, object], legible(chosen(plan))))


def check_plan(plan: Plan) -> None:
    for cause, fix in plan_faults(plan):
        raise BadInput("bad_plan", cause, fix=fix)


def plan_faults(plan: Plan) -> Iterator[tuple[str, str]]:
    """Each cause, with its fix."""
    yield from _faults(plan.tasks)
    criteria, tasks = Counter(each.id for each in plan.criteria), {task.id for task in plan.tasks}
    for name in (name for name, times in criteria.items() if times > 1):
        yield f"The plan has a duplicate criterion id, {name!r:.120}.", "Rename one of them."
    for task in plan.tasks:
        for name in (name for name in task.covers if criteria and name not in criteria):
            yield f'Task "{task.id}" covers {name!r:.120}, an unknown criterion.', "Take it out of covers."
        for name in (each.need for each in task.interfaces if each.need not in task.needs):
            fix = "Add that to its needs, or drop the interface."
            yield f'Task "{task.id}" has an interface from {name!r:.120}, which it does not need.', fix
    for risk in plan.risks:
        for name in (name for name in risk.tasks if name not in tasks):
            yield f"The risk {risk.id!r:.120} spans {name!r:.120}, an unknown task.", "Take it out of tasks."


def _faults(tasks: Sequence[Task]) -> Iterator[tuple[str, str]]:
    if not tasks:
        yield "The plan has no task.", "Add a [[task]] with an id, a title and a brief."
    if len(tasks) > MAX_TASKS:
        yield f"The plan has {len(tasks):,} tasks; the limit is {MAX_TASKS:,}.", "Split it into several runs."
    if sum(len(task.needs) for task in tasks) > MOST_NEEDS:
        yield f"The plan is over the limit of {MOST_NEEDS:,} dependencies.", "Split it into several runs."
    yield from _id_faults(tasks)
    needs = {task.id: task.needs for task in tasks}
    for task in tasks:
        yield from _task_faults(task)
        for need in (need for need in task.needs if need not in needs):
            near = nearest(need, needs.keys() - {task.id})
            fix = f"Did you mean {near!r}?" if near else "Add that task, or take it out of needs."
            yield f'Task "{task.id}" needs {need!r:.120}, an unknown task.', fix
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        shown = cycle if len(cycle) <= 20 else [*cycle[:10], "...", *cycle[-10:]]
        yield f"The plan has a cycle, in which each needs the next: {' -> '.join(shown)}.", "Drop one need."


def _id_faults(tasks: Sequence[Task]) -> Iterator[tuple[str, str]]:
    seen: dict[str, str] = {}
    for task in tasks:
        if not SAFE_ID.fullmatch(task.id):
            fix = "Use up to 100 ASCII letters, digits, '-' and '_', starting with a letter or a digit."
            yield f"The task id {task.id!r:.120} cannot be part of a git ref or a file name.", fix
        if (twin := seen.get(task.id.lower())) == task.id:
            yield f'The plan has a duplicate task id, "{task.id}".', "Rename one of them."
        elif twin:
            yield f'The task ids "{twin}" and "{task.id}" differ only by case.', "Rename one of them."
        seen[task.id.lower()] = task.id


def _task_faults(task: Task) -> Iterator[tuple[str, str]]:
    texts = [("title", task.title), ("brief", task.brief), ("verify", task.verify)]
    for key, text in (*texts, *(("check", check) for check in task.checks)):
        if text is None:
            continue
        if not text.strip():
            yield f'Task "{task.id}" has a blank {key}.', f"Write its {key}."
        if len(text) > LONGEST[key]:
            fix = "Commit it as a file, and name that."
            yield f'The {key} of task "{task.id}" is over the limit of {LONGEST[key]:,} characters.', fix
        if key in ("verify", "check") and has_hard_space(text):
            yield f'Task "{task.id}" has a no-break space in its {key}.', "Type it again, with plain spaces."
        if "\0" in text:
            yield f'Task "{task.id}" has a NUL character in its {key}.', "Remove the \\u0000."
    if len(task.files) > MOST_GLOBS:
        yield f'Task "{task.id}" is over the limit of {MOST_GLOBS:,} files.', "Name their folders."
    for glob in task.files[:MOST_GLOBS]:
        if fault := glob_fault(glob):
            fix = 'Write globs from the repository\'s root, as in files = ["src/export/**"], or "**" for all.'
            yield f'In the files of task "{task.id}", {glob!r:.120} {fault}.', fix


def remaining_path(tasks: Sequence[Task]) -> dict[str, int]:
    """How many tasks are on the longest chain that starts at each, itself included."""
    needs = {task.id: task.needs for task in tasks}
    length = dict.fromkeys(needs, 1)
    for task_id in reversed(list(TopologicalSorter(needs).static_order())):
        for need in needs.get(task_id, ()):
            if need in length:
                length[need] = max(length[need], length[task_id] + 1)
    return length
