"""A new version of a plan: whether it may be reviewed, and exactly what it reopens."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from towpath.engine.ledger import Ledger
from towpath.model import digest
from towpath.model.errors import BadInput, Refused
from towpath.model.plan_review import (
    ALONE,
    LENSES,
    Depth,
    Design,
    Lens,
    PlanReview,
    PlanSubmitted,
)
from towpath.model.state import State
from towpath.phases.plan_review.outline import Outline
from towpath.phases.plan_review.reality import Doubt, Reality
from towpath.phases.plan_review.scope import detect
from towpath.views import one_line
from towpath.views.matters import Matter, matters

MOST_SHOWN = 40
TAGS = "[measured: source], [estimated], [target] or [fixture]"


def listed(file: str, doubts: list[Doubt]) -> str:
    lines = [f"  {file}:{doubt.line}: {doubt.what}" for doubt in doubts[:MOST_SHOWN]]
    return "\n".join(lines + [f"  and {len(doubts) - MOST_SHOWN} more"] * (len(doubts) > MOST_SHOWN))


def require_real(file: str, doubts: list[Doubt]) -> None:
    if doubts:
        fix = f'Give each figure a file:line, or {TAGS}; commit what it cites; or add --deviate "WHY".'
        raise BadInput(
            "plan_unfounded", f"The plan fails the reality check:\n{listed(file, doubts)}", fix=fix
        )


def doubts_left(ledger: Ledger, review: PlanReview, outline: Outline, commit: str) -> list[Doubt]:
    excused = {sentence for deviation in review.deviations for sentence in deviation.excuses}
    return [
        doubt for doubt in Reality(outline, ledger.repo, commit).doubts() if doubt.sentence not in excused
    ]


def excusing(doubts: list[Doubt]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(doubt.sentence for doubt in doubts))


def unchanged(run: str, review: PlanReview, owed: list[Matter]) -> tuple[str, str]:
    """The cause and the way out."""
    calls = "; ".join(f"{matter.label}: {one_line(matter.ruling or '')}" for matter in owed)
    fix = (
        f"Edit it, then `towpath plan revise FILE --run {run}`; or have it drafted, with --draft in place of "
        f'FILE; or go on without the change: `towpath plan review --run {run} --deviate "WHY"`.'
    )
    return f"Your answers call for a change to {review.latest.file} that has not been made. {calls}", fix


def require_no_turn(state: State, review: PlanReview) -> None:
    if any(key.startswith("plan_review/") for key in state.accounts.reserved):
        fix = f"Let them end: `towpath resume {state.id}`, unless it is running. Then try again."
        raise Refused("turns_open", f"Turns on version {review.latest.version} are still open.", fix=fix)


def voided(state: State, kept: set[str]) -> tuple[str, ...]:
    """The review's open questions, less those with these keys, and every approval of the plan."""
    return tuple(
        asked.id
        for asked in state.decisions.values()
        if asked.decision.phase in ("plan", "plan_review")
        and not asked.superseded
        and asked.decision.key not in kept
        and (asked.is_open or asked.decision.series == ALONE)
    )


def first_version(
    ledger: Ledger, name: str, outline: Outline, file: str, commit: str, design: Depth | None
) -> PlanSubmitted:
    scope = detect(outline, ledger.state.config.plan_review.surfaces, design)
    text, opened = ledger.project.blobs.put(outline.text.encode()), dict.fromkeys(LENSES, 1)
    voids = tuple(asked.id for asked in ledger.state.open_decisions if asked.decision.phase == "plan_review")
    return PlanSubmitted(
        1, text, outline.plan, file, commit, scope, opened, "It is the first.", review=name, voids=voids
    )


@dataclass
class Revision:
    ledger: Ledger
    review: PlanReview
    outline: Outline
    commit: str
    applies: set[str] = field(default_factory=set)
    """Items whose change is said to be made, though not in the part that they cite."""
    drops: set[str] = field(default_factory=set)
    override: Depth | None = None

    @cached_property
    def old(self) -> Outline:
        return Outline.at(self.ledger.project.blobs, self.review.latest)

    @cached_property
    def changed(self) -> set[str]:
        return self.outline.changes_from(self.old)

    @cached_property
    def design(self) -> Design:
        override = self.override or self.review.latest.design.override
        return detect(self.outline, self.ledger.state.config.plan_review.surfaces, override)

    @cached_property
    def doubts(self) -> list[Doubt]:
        return doubts_left(self.ledger, self.review, self.outline, self.commit)

    @property
    def applied(self) -> list[Matter]:
        owed = matters(self.ledger.state, self.review, "owed") if self.changed else []
        return [
            matter for matter in owed if matter.item.place in self.changed or matter.item.id in self.applies
        ]

    @property
    def is_news(self) -> bool:
        return bool(self.changed or self.drops) or self.design.override != self.review.latest.design.override

    def losses(self) -> Iterator[str]:
        """What was accepted, and would be gone with nothing said."""
        new = self.outline
        for matter in matters(self.ledger.state, self.review, "obligation", "applied"):
            item = matter.item
            if item.id in self.drops or new.part_citing(item.id):
                continue
            if matter.outcome == "applied":
                if item.place in self.changed and digest(new.parts.get(item.place)) == item.inputs:
                    yield f"{matter.label}: {item.place} is back as it was before that change"
            elif item.place not in new.parts:
                yield f"{matter.label}: {item.place} is gone, and it owned: {one_line(matter.ruling or '')}"
            elif item.place in self.changed and self.old.part_citing(item.id) == item.place:
                yield f"{matter.label}: it was deleted from {item.place}"

    def reopening(self) -> tuple[list[Lens], str]:
        """The lenses that run again, and why. Each consumes the one before it."""
        applied, causes = self.applied, dict[Lens, str]()
        if self.design.depth != self.review.latest.design.depth:
            causes["design"] = f"design is now {self.design.depth}"
        causes |= {matter.hearing.lens: f"it applies {matter.label}" for matter in applied}
        if others := self.changed - {matter.item.place for matter in applied}:
            causes[LENSES[0]] = (
                f"it edits {one_line(', '.join(sorted(others)), 200)}, which no answer called for"
            )
        for number, lens in enumerate(LENSES):
            if lens in causes or (lens in self.review.latest.lenses and not self.review.heard(lens)):
                return list(
                    LENSES[number:]
                ), f"It reopens from {lens}, as {causes.get(lens, 'that is incomplete')}."
        return [], "It reopens no lens."

    def submitted(self, file: str, by: Literal["owner", "agent"] = "agent") -> PlanSubmitted:
        state, latest, name = self.ledger.state, self.review.latest, self.review.name
        number, (reopened, why) = latest.version + 1, self.reopening()
        kept = {matter.key for matter in matters(state, self.review) if matter.hearing.lens not in reopened}
        return PlanSubmitted(
            version=number,
            text=self.ledger.project.blobs.put(self.outline.text.encode()),
            plan=self.outline.plan,
            file=file,
            commit=self.commit,
            design=self.design,
            opened=latest.opened | dict.fromkeys(reopened, number),
            why=why,
            applies={matter.item.id: matter.ruling or "" for matter in self.applied},
            drops=tuple(sorted(self.drops)),
            review=name,
            voids=voided(state, kept),
            by=by,
        )
