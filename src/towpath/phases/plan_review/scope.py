"""Whether a plan has a rendered surface, which calls for the design lens."""

import re
from collections.abc import Iterator, Sequence

from towpath.model.plan_review import Depth, Design
from towpath.phases.plan_review.outline import Outline
from towpath.project.globs import covers

URL = re.compile(r"\b[a-z]{2,10}://[^\s)>\]]+")
WORD = re.compile(r"[\w@*./\[\]-]+")
SCREEN_HEADING = re.compile(r"(?i)[\d. ]*(new )?screens?\b(?! ?reader)|.* screens?$")
SCREEN_ENTRY = re.compile(r"(?im)^[*_]*(new )?screens?\b[*_]*:[*_]*(.*)")
NONE = re.compile(r"(?i)\W*(none|no|n/a)\b")
RENDERED = re.compile(r"(?i)\b(screen|page|dialog)\b")
INTERFACE_WORD = re.compile(
    r"(?i)\b(screen|button|modal|dialog|dashboard|sidebar|dropdown|tooltip|menu|checkbox|layout|widget"
    r"|toolbar|navbar|popup|front-?end|ui|ux)(?:e?s)?\b"
)


def detect(outline: Outline, surfaces: Sequence[str], override: Depth | None) -> Design:
    if path := next((path for path in _paths(outline) if covers(surfaces, path)), None):
        return Design("yes", f"it names {path}", override)
    if screen := next(_screens(outline), None):
        return Design("yes", f"it lists a screen ({screen.strip()[:80]})", override)
    prose = (URL.sub("", passage.text) for passage in outline.passages if passage.kind != "code")
    words = sorted({word.lower() for text in prose for word in INTERFACE_WORD.findall(text)})
    if len(words) > 1:
        return Design("unknown", f"it speaks of {', '.join(words)}, but names no such file", override)
    hint = f"; the word {words[0]} is only a hint" if words else ""
    return Design("no", f"it names no rendered file and no screen{hint}", override)


def _paths(outline: Outline) -> Iterator[str]:
    for task in outline.plan.tasks if outline.plan else ():
        yield from (glob for glob in task.files if not glob.startswith("!"))
    for passage in outline.passages:
        words = (
            word.removeprefix("**").strip("[]").rstrip(".*")
            for word in WORD.findall(URL.sub("", passage.text))
        )
        yield from (word for word in words if "." in word or "/" in word)


def _screens(outline: Outline) -> Iterator[str]:
    if plan := outline.plan:
        surfaces = [*(each.surface for each in plan.criteria), *(each.surface for each in plan.walkthroughs)]
        yield from (surface for surface in surfaces if surface and RENDERED.search(surface))
    passages = outline.passages
    for passage, following in zip(passages, [*(each.text for each in passages[1:]), ""], strict=False):
        if passage.kind == "heading" and SCREEN_HEADING.match(passage.text) and not NONE.match(following):
            yield passage.text
        entry = SCREEN_ENTRY.search(passage.text) if passage.kind == "prose" else None
        if entry and not NONE.match(name := entry[2].strip() or following):
            yield name
