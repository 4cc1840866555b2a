"""What the owner asks of a review. Each request is recorded whole, or refused with nothing changed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.git import Repository
from towpath.model.errors import BadInput, Refused, TowpathError
from towpath.model.plan_review import (
    ALONE,
    Agreement,
    AgreementSet,
    Depth,
    Deviated,
    DraftAsked,
    PlanReview,
    PlanReviewEvent,
)
from towpath.model.state import State
from towpath.phases.plan_review import revision as revisions
from towpath.phases.plan_review.outline import Outline
from towpath.phases.plan_review.reality import Reality
from towpath.phases.plan_review.revision import Revision
from towpath.views.matters import Matter, inherited, matters

RECENT_RUNS = 100


def opening(
    repo: Repository, file: str, outline: Outline, design: Depth | None, deviation: str
) -> Callable[[Ledger], list[PlanReviewEvent]]:
    """The first events of a review. A plan that fails the reality check is refused before there is a run."""
    doubts = Reality(outline, repo, repo.resolve("HEAD") or repo.empty_tree).doubts()
    revisions.require_real(file, [] if deviation else doubts)
    return lambda ledger: [
        revisions.first_version(ledger, ALONE, outline, file, ledger.state.started.base, design),
        *[Deviated(1, deviation, revisions.excusing(doubts), review=ALONE)] * bool(deviation),
    ]


def reviewing(project: Project, path: Path, outline: Outline | None = None) -> Iterator[Ledger]:
    """The recent runs that review that file, or a copy of it, latest first."""
    for run in reversed(project.runs[-RECENT_RUNS:]):
        with suppress(TowpathError):
            state = (ledger := Ledger(project, run)).state
            files = {version.file for review in state.reviews.values() for version in review.versions}
            is_copy = outline and ALONE in state.reviews and is_latest(ledger, outline)
            if not state.cancelled and (str(path.resolve()) in files or is_copy):
                yield ledger


def is_latest(ledger: Ledger, outline: Outline) -> bool:
    return not outline.changes_from(Outline.at(ledger.project.blobs, current(ledger.state).latest))


def commit_for(ledger: Ledger) -> str:
    """A review on its own follows the owner's commits, as one may hold the receipt that a figure lacked."""
    state = ledger.state
    return (ledger.repo.resolve("HEAD") if ALONE in state.reviews else None) or state.tip


def current(state: State) -> PlanReview:
    if not state.reviews:
        raise BadInput("no_review", f"Run {state.id} has reviewed no plan.", fix="towpath plan review FILE")
    return list(state.reviews.values())[-1]


def going_on(ledger: Ledger, deviation: str, agreements: dict[str, bool]) -> list[PlanReviewEvent]:
    """With the plan as it is."""
    state, review = ledger.state, current(ledger.state)
    events: list[PlanReviewEvent] = [_agreement(state, review, *each) for each in agreements.items()]
    latest, owed = review.latest, matters(state, review, "owed")
    if owed and not deviation:
        message, fix = revisions.unchanged(state.id, review, owed)
        raise Refused("plan_unchanged", message, fix=fix)
    doubts = revisions.doubts_left(ledger, review, Outline.at(ledger.project.blobs, latest), latest.commit)
    if deviation and (owed or doubts):
        waives = {matter.item.id: matter.ruling or "" for matter in owed}
        voids = revisions.voided(state, {matter.key for matter in matters(state, review)})
        excuses = revisions.excusing(doubts)
        events.append(
            Deviated(latest.version, deviation, excuses, waives, review=review.name, voids=voids, by="owner")
        )
    if events:
        _require_open(state, review)
    return events


def drafting(ledger: Ledger) -> list[PlanReviewEvent]:
    state, review = ledger.state, current(ledger.state)
    _require_open(state, review)
    if not matters(state, review, "owed"):
        raise Refused("nothing_to_revise", "No answer calls for a change.", fix=f"towpath status {state.id}")
    return [DraftAsked(review.latest.version, review=review.name, by="owner")]


def revising(revision: Revision, file: str, deviation: str) -> list[PlanReviewEvent]:
    state, review = revision.ledger.state, revision.review
    _require_open(state, review)
    if review.name != ALONE and not revision.outline.plan:
        raise BadInput(
            "bad_plan", f"Run {state.id} builds from a plan file.", fix=f"Edit {review.latest.file}."
        )
    if not revision.is_news:
        going_on(revision.ledger, "", {})
        message = f"{file} says the same as version {review.latest.version}."
        raise Refused("nothing_to_revise", message, fix=f"Edit it, or go on: towpath resume {state.id}")
    if losses := list(revision.losses()):
        fix = "Write its id in brackets, as in [p1], in the part that now owns it; or say so, with --drop ID."
        message = "\n  ".join(["The revision drops what was accepted:", *losses])
        raise Refused("obligation_dropped", message, fix=fix)
    revisions.require_real(file, [] if deviation else revision.doubts)
    submitted, excuses = revision.submitted(file, "owner"), revisions.excusing(revision.doubts)
    return [submitted, *[Deviated(submitted.version, deviation, excuses, review=review.name)] * bool(excuses)]


def named(state: State, names: Sequence[str], *outcomes: str) -> list[Matter]:
    """By the id of the finding or of its decision."""
    known = matters(state, current(state), *outcomes)
    known += inherited(state, current(state), *outcomes) * ("applied" in outcomes)  # They can be dropped.
    by_id = {m.asked.id: m for m in known if m.asked} | {m.item.id: m for m in known}
    wanted = " ".join(names).lower().replace(",", " ").split()
    if unknown := [name for name in wanted if name not in by_id]:
        choices = ", ".join(matter.label for matter in known) or "none"
        message = f"{unknown[0]!r:.40} is no finding that is {' or '.join(outcomes)}. Those are: {choices}."
        raise BadInput("no_finding", message, fix=f"towpath status {state.id}")
    return [by_id[name] for name in wanted]


def _agreement(state: State, review: PlanReview, name: str, agreed: bool) -> AgreementSet:
    matter, *_ = named(state, [name or "-"], "open", "obligation", "plan stands")
    if len(matter.item.said) < 2:
        raise BadInput(
            "no_finding", f"Only one voice raised {matter.label}.", fix=f"towpath status {state.id}"
        )
    if matter.asked and matter.asked.answer and matter.asked.answer.is_the_owners:
        fix = f"towpath answer --revoke {matter.asked.id} --run {state.id}"
        raise Refused("already_answered", f"You have answered {matter.label}.", fix=fix)
    voids = revisions.voided(state, {each.key for each in matters(state, review)})
    voids += (matter.asked.id,) if matter.asked else ()
    agreement: Agreement = "confirmed" if agreed else "disputed"
    return AgreementSet(matter.item.id, agreement, review=review.name, voids=voids, by="owner")


def _require_open(state: State, review: PlanReview) -> None:
    revisions.require_no_turn(state, review)
    plan = review.latest.plan
    if plan and state.plan and any(task.id in state.tasks for task in plan.tasks):
        message = f"Run {state.id} is already building this plan."
        raise Refused("plan_adopted", message, fix=f'towpath tell TASK "WHAT TO CHANGE" --run {state.id}')
