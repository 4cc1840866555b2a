"""Each item of a plan review, with its options and its answer, and what follows from those."""

from dataclasses import dataclass

from towpath.model.plan_review import AgreementSet, Item, LensHeard, PlanFinding, PlanReview
from towpath.model.state import Asked, State
from towpath.views import one_line

STANDS = "a"


@dataclass(frozen=True)
class Option:
    words: str
    takes: tuple[PlanFinding, ...] = ()


@dataclass(frozen=True)
class Matter:
    """An item, with all that has become of it."""

    review: PlanReview
    hearing: LensHeard
    item: Item
    overrides: list[AgreementSet]
    key: str
    asked: Asked | None

    @property
    def agreement(self) -> str:
        return self.overrides[-1].agreement if self.overrides else self.item.agreement

    @property
    def basis(self) -> str:
        by_code = f"{self.item.agreement}, as {self.item.basis}"
        return (
            f"{self.agreement}, by the owner's override (code said {by_code})" if self.overrides else by_code
        )

    @property
    def options(self) -> dict[str, Option]:
        """The last is the owner's own way."""
        said = tuple(self.item.said.values())
        ways = [(finding,) for finding in said] if self.agreement == "disputed" else [said]
        ways += [said] * (self.agreement == "disputed" and self.item.kind == "defect")
        verb = "Change the plan" if self.item.kind == "challenge" else "Require"
        offered = [Option(f"{verb}: {_resolution(way)}", way) for way in ways]
        return dict(
            zip(
                "abcde",
                [Option("The plan stands"), *offered, Option(f"{verb} as your note says")],
                strict=False,
            )
        )

    @property
    def is_live(self) -> bool:
        """It needs an answer or has one. A lens that runs again overtakes what was not answered."""
        if self.item.folded_into:
            return False
        return (
            not self.asked.superseded if self.asked else self.review.heard(self.hearing.lens) is self.hearing
        )

    @property
    def ruling(self) -> str | None:
        """What the answer calls for. None while there is none, or if the plan stands."""
        answer = self.asked.answer if self.asked and self.is_live else None
        if not answer or answer.option == STANDS:
            return None
        words = f"{_resolution(self._taken)} {' '.join(answer.note.split())}".strip()
        return words or f"Settle this: {one_line(self.item.first.title)}"

    @property
    def commands(self) -> list[str]:
        return [finding.command for finding in self._taken if finding.command and finding.command.strip()]

    @property
    def outcome(self) -> str:
        name, ruling, review = self.item.id, self.ruling, self.review
        if not self.is_live:
            return f"folded into {self.item.folded_into}" if self.item.folded_into else "overtaken"
        if not ruling:
            return "plan stands" if self.asked and self.asked.answer else "open"
        if any(name in version.drops for version in review.versions):
            return "dropped"
        if self.item.kind != "challenge":
            return "obligation"
        if any(version.applies.get(name) == ruling for version in review.versions):
            return "applied"
        return "waived" if any(each.waives.get(name) == ruling for each in review.deviations) else "owed"

    @property
    def label(self) -> str:
        return f"{self.item.id} ({self.asked.id})" if self.asked else self.item.id

    @property
    def _taken(self) -> tuple[PlanFinding, ...]:
        option = self.asked and self.asked.answer and self.asked.answer.option
        return self.options[option].takes if option else ()


def _resolution(findings: tuple[PlanFinding, ...]) -> str:
    return " Also: ".join(dict.fromkeys(" ".join(finding.resolution.split()) for finding in findings))


def matters(state: State, review: PlanReview, *outcomes: str) -> list[Matter]:
    """All of them, or those with one of these outcomes."""
    asked, found = {each.decision.key: each for each in state.decisions.values()}, []
    for hearing in review.hearings:
        for item in hearing.items:
            overrides = [each for each in review.agreements if each.item == item.id]
            key = f"plan_review/{review.name}/{item.id}/{len(overrides)}"
            found.append(Matter(review, hearing, item, overrides, key, asked.get(key)))
    return [matter for matter in found if not outcomes or matter.outcome in outcomes]


def inherited(state: State, review: PlanReview, *outcomes: str) -> list[Matter]:
    """From the reviews of the plans that this one replaced, less what has been dropped since."""
    line = [each for each in state.reviews.values() if each.scope == review.scope]
    line = line[: line.index(review) + 1]
    dropped = {name for each in line for version in each.versions for name in version.drops}
    return [m for each in line[:-1] for m in matters(state, each, *outcomes) if m.item.id not in dropped]


def accepted(state: State, review: PlanReview) -> list[Matter]:
    """What the plan is bound to."""
    return [each for find in (inherited, matters) for each in find(state, review, "obligation", "applied")]
