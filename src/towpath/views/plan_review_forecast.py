"""What a revision will run again, and about what that will cost."""

from typing import Any

from towpath.model.money import Tally
from towpath.model.plan_review import PlanSubmitted
from towpath.model.state import State
from towpath.views import counted
from towpath.views.matters import matters
from towpath.views.plan_review import design_words


class Forecast:
    def __init__(self, state: State, version: PlanSubmitted) -> None:
        self.version, accounts = version, state.accounts
        self.reruns = [lens for lens in version.lenses if version.opened[lens] == version.version]
        self.turns = 2 * len(self.reruns) + (version.plan is None)
        earlier = (turn for key, turn in accounts.ended.items() if key.startswith("plan_review/"))
        paid = Tally.of(turn.report.usage for turn in earlier if not turn.report.failure)
        priced = paid.turns - paid.unpriced
        self.usd = round(paid.usd / priced * self.turns, 6) if priced else None
        owed = matters(state, state.reviews[version.review], "owed")
        self.owed = [matter for matter in owed if matter.item.id not in version.applies]

    @property
    def data(self) -> dict[str, Any]:
        return {
            "plan_version": self.version.version,
            "why": self.version.why,
            "reruns": self.reruns,
            "turns": self.turns,
            "estimate_usd": self.usd,
            "voids": self.version.voids,
            "still_owed": [matter.item.id for matter in self.owed],
        }

    def lines(self) -> list[str]:
        version = self.version
        cost = (
            "at a cost that is not known"
            if self.usd is None
            else f"about ${self.usd:.2f} by this review's mean"
        )
        steps = ", ".join([*self.reruns, *["the export"] * (version.plan is None)]) or "nothing"
        return [
            f"Version {version.version}. {version.why} {design_words(version)}",
            f"To run: {steps}. That is {counted(self.turns, 'turn')}, {cost}.",
            *[f"It voids {', '.join(version.voids)}."] * bool(version.voids),
            *(
                f"{matter.label} is still owed, as {matter.item.place} is unchanged, and holds the review. "
                f"If its change is elsewhere, add --applies {matter.item.id}."
                for matter in self.owed
            ),
        ]
