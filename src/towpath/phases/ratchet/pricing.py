"""What the rest of a trial would cost, from what such turns have cost. A figure is never guessed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from towpath.model.ratchet import SAMPLES, SIDES, Cell
from towpath.model.state import State
from towpath.views import counted


@dataclass(frozen=True)
class Price:
    """The least is paid if no further cell is disputed, and the most if all are."""

    least_turns: int
    most_turns: int
    least_usd: float | None
    most_usd: float | None
    unpriced: list[str]
    """The agents whose turns are not in those dollars."""

    @classmethod
    def of(cls, cells: Sequence[Cell], rates: Mapping[str, float]) -> "Price":
        least = [cell.agent for cell in cells for _ in cell.wanted]
        unheard = (cell.agent for cell in cells if cell.wanted and not cell.is_disputed)
        most = least + [agent for agent in unheard for _ in range(len(SIDES) * (SAMPLES - 1))]
        priced = ([rates[agent] for agent in turns if agent in rates] for turns in (least, most))
        low, high = (round(sum(costs), 6) if costs else None for costs in priced)
        return cls(len(least), len(most), low, high, sorted(set(least) - rates.keys()))

    def __str__(self) -> str:
        words = (
            f"{counted(self.least_turns, 'turn')} to go, and up to {self.most_turns} if cells are disputed"
        )
        if self.least_usd is not None:
            words += f": about ${self.least_usd:.2f}, and up to ${self.most_usd:.2f}"
        return words + f". No price is known for {', '.join(self.unpriced)}" * bool(self.unpriced) + "."


def rates(states: Iterable[State], role: str) -> dict[str, float]:
    """The mean cost of a whole turn in this role, for each agent that has had a priced one."""
    costs: dict[str, list[float]] = {}
    for state in states:
        for key, ended in state.accounts.ended.items():
            started, usd = state.accounts.started[key], ended.report.usage.usd
            if started.role == role and usd is not None and not ended.report.failure:
                costs.setdefault(started.agent, []).append(usd)
    return {agent: fmean(each) for agent, each in costs.items()}
