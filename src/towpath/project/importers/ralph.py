"""Ralph's `prd.json`: stories, one at a time, the lowest priority number first."""

from pathlib import Path

from msgspec import Struct

from towpath.project.importers.draft import Draft, Item, in_order, paragraphs, titled
from towpath.project.importers.json_file import shaped


class Story(Struct, rename="camel"):
    id: int | str
    title: str
    description: str | None = None
    acceptance_criteria: list[str] | None = None
    priority: int | None = None
    passes: bool = False
    notes: str | None = None
    depends_on: list[int | str] | None = None


class Prd(Struct, rename="camel"):
    user_stories: list[Story]
    project: str | None = None
    description: str | None = None


def read(path: Path, data: object) -> Draft:
    prd = shaped(path, data, Prd)
    stories = sorted(prd.user_stories, key=lambda story: (story.priority is None, story.priority or 0))
    items = in_order(list(map(_item, stories)))
    return Draft(path, "a Ralph PRD", paragraphs(prd.project, prd.description), items)


def _item(story: Story) -> Item:
    criteria = "\n".join(f"- {each}" for each in story.acceptance_criteria or ())
    brief = paragraphs(
        story.description, titled("Acceptance criteria", criteria), titled("Notes", story.notes)
    )
    needs = list(map(str, story.depends_on or ()))
    return Item(str(story.id), story.title, brief, "done" if story.passes else "open", needs)
