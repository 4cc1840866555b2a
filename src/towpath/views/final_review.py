"""How the head stands against its criteria and risks."""

from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins

from towpath.model.final_review import HeadReviewed, Result
from towpath.model.state import State
from towpath.views import one_line


def reviews_of(state: State) -> list[HeadReviewed]:
    """The latest, for the run or for each milestone that is on its branch."""
    stages, latest = state.program.stages.values(), state.final.latest
    names = [each.name for each in stages if each.branch == state.started.branch] or [""]
    return [latest[name] for name in names if name in latest]


def review_data(state: State) -> list[dict[str, Any]]:
    return [to_builtins(review) for review in reviews_of(state)]


def review_lines(state: State) -> Iterator[str]:
    for review in reviews_of(state):
        yield tally(review)
        yield from (f"  {heading(each)} {one_line(each.why)}" for each in review.wanting)


def tally(review: HeadReviewed) -> str:
    parts = [
        f"{sum(each.holds for each in results)} of {len(results)} {words}"
        for kind, words in (("criterion", "criteria met"), ("risk", "risks passed"))
        if (results := [each for each in review.results if each.kind == kind])
    ]
    whose = f" for {review.name.rstrip('-')}" if review.name else ""
    return f"On {review.commit[:12]}{whose}: {', '.join(parts)}."


def heading(result: Result) -> str:
    return f"{result.id} ({result.outcome}): {one_line(result.text)}"


def review_document(review: HeadReviewed) -> str:
    parts = ["# Final review", tally(review)]
    for result in review.results:
        parts += [f"## {heading(result)}", result.why]
        parts += ["\n".join(f"- {one_line(each, 600)}" for each in result.evidence)]
        if patch := result.patch:
            parts += [f"### Patch: {one_line(patch.title)}", patch.brief]
            parts += [f"Verify: `{patch.verify}`"] * bool(patch.verify)
    return "\n\n".join(filter(None, parts)) + "\n"
