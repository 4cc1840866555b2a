"""Plans and goals that were written for other tools. Each reader loads on use."""

from pathlib import Path

from towpath.model.plan import Plan
from towpath.project.files import read_text
from towpath.project.importers.draft import Draft, finish, unusable
from towpath.project.importers.issue import names_an_issue, read_issue
from towpath.project.plans import load_plan

__all__ = ["read_goal", "read_plan"]


def read_plan(path: Path) -> tuple[Plan, tuple[str, ...]]:
    """With what the owner should know of how it was read."""
    name, mark, tag = path.name.partition(".json#")
    if mark and not path.exists():
        return finish(_from_json(path.with_name(f"{name}.json"), tag))
    if path.suffix.lower() == ".json":
        return finish(_from_json(path, ""))
    if path.suffix.lower() in (".md", ".markdown"):
        return finish(_from_markdown(path))
    return load_plan(path), ()


def read_goal(source: str) -> tuple[str, tuple[str, ...]]:
    """From a file or a GitHub issue, with what the owner should know of how it was read."""
    return read_issue(source) if names_an_issue(source) else (read_text(Path(source)), ())


def _from_json(path: Path, tag: str) -> Draft:
    from towpath.project.importers import ralph, task_master
    from towpath.project.importers.json_file import read_json

    data = read_json(path)
    if "userStories" in data and not tag:
        return ralph.read(path, data)
    if tags := task_master.tags_in(data):
        return task_master.read(path, tags, tag)
    fix = 'Give a Task Master tasks.json, which has "tasks", or a Ralph prd.json, which has "userStories".'
    raise unusable(path, "it holds no list of tasks", fix)


def _from_markdown(path: Path) -> Draft:
    from towpath.project.importers import checklist, spec_kit
    from towpath.project.importers.outline import read_outline

    outline = read_outline(path)
    return spec_kit.read(outline) if spec_kit.recognises(outline) else checklist.read(outline)
