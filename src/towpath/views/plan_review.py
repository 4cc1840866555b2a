"""Where a plan review stands, for a person and for a program."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins

from towpath.model.plan_review import (
    LENSES,
    AgreementSet,
    Deviated,
    Lens,
    LensHeard,
    PlanReview,
    PlanSubmitted,
    ReviewEvent,
)
from towpath.model.state import State
from towpath.views import counted, one_line
from towpath.views.matters import matters


def lens_state(review: PlanReview, lens: Lens) -> str:
    if review.latest.depth(lens) == "off":
        return "skipped"
    if not (hearing := review.heard(lens)):
        return "incomplete"
    return "degraded" if any(voice.findings is None for voice in hearing.voices) else "complete"


def plan_review_data(state: State) -> dict[str, Any] | None:
    """Of the latest."""
    if not state.reviews:
        return None
    review = list(state.reviews.values())[-1]
    latest = review.latest
    return {
        "plan_version": latest.version,
        "file": latest.file,
        "versions": [version.text for version in review.versions],
        "design": to_builtins(latest.design) | {"depth": latest.design.depth},
        "lenses": {lens: lens_state(review, lens) for lens in LENSES},
        "findings": [
            {
                "id": m.item.id,
                "lens": m.hearing.lens,
                "title": m.item.first.title,
                "kind": m.item.kind,
                "severity": m.item.severity,
                "place": m.item.place,
                "agreement": m.agreement,
                "basis": m.basis,
                "resembles": m.item.resembles,
                "decision": m.asked and m.asked.id,
                "outcome": m.outcome,
            }
            for m in matters(state, review)
        ],
        "record": review.published and review.published.record,
        "export": _export(state, review),
        "deviations": [each.why for each in review.deviations],
    }


def plan_review_lines(state: State) -> Iterator[str]:
    for review in list(state.reviews.values())[-1:]:
        latest = review.latest
        yield f"Version {latest.version}: {latest.file}"
        yield _lenses(review)
        yield _tally(state, review)
        for matter in matters(state, review, "owed"):
            yield f"{matter.label} calls for a revision: {one_line(matter.ruling or '')}"
        if review.published:
            yield f"Its record: {review.published.record}"
        if export := _export(state, review):
            yield f"To build it: towpath run --plan {shlex.quote(export)}"


def reviews_in_brief(state: State) -> Iterator[str]:
    """For a report: the last review of each plan that is built on this branch."""
    stages = state.program.stages.values()
    here = [stage.name for stage in stages if stage.branch == state.started.branch] or [""]
    for scope, review in {each.scope: each for each in state.reviews.values() if each.scope in here}.items():
        written = state.documents.get(review.name)
        yield " ".join(
            [
                f"Version {review.latest.version}{f' of {scope[:-1]}' * bool(scope)} ({_lenses(review)}).",
                f"{_tally(state, review)}.",
                *(f"A deviation: {one_line(each.why)}" for each in review.deviations),
                *([f"Its record is {review.name}.md, SHA-256 {written.text[:12]}."] if written else []),
            ]
        )


def _lenses(review: PlanReview) -> str:
    return "; ".join(f"{lens}: {lens_state(review, lens)}" for lens in LENSES)


def _tally(state: State, review: PlanReview) -> str:
    tally = Counter(re.sub(r" into .*", "", matter.outcome) for matter in matters(state, review))
    outcomes = ", ".join(f"{outcome} {number}" for outcome, number in tally.items())
    return counted(tally.total(), "finding") + (f" ({outcomes})" if tally else "")


def _export(state: State, review: PlanReview) -> str | None:
    return review.published.export if review.published and state.stop and state.stop.state == "done" else None


def design_words(version: PlanSubmitted) -> str:
    design = version.design
    return f"Design lens: {design.depth}{', by your override' * bool(design.override)}; {design.basis}."


def plan_review_words(event: ReviewEvent) -> str | None:
    match event:
        case PlanSubmitted():
            return f"Plan version {event.version} ({event.text[:12]}). {event.why} {design_words(event)}"
        case LensHeard():
            return f"The {event.lens} lens has {counted(len(event.items), 'finding')}."
        case Deviated():
            return f"A deviation: {event.why}"
        case AgreementSet():
            return f"The owner holds {event.item} to be {event.agreement}."
    return None
