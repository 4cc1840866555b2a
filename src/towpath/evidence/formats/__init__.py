"""One module a test runner. Each has `read(text)`, which gives None if the text is not that runner's."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

Outcome = Literal["passed", "failed", "skipped"]
WORST_FIRST: tuple[Outcome, ...] = ("failed", "skipped", "passed")


@dataclass
class Tally:
    """The tests that a runner named, and the totals that it gave."""

    named: dict[str, list[Outcome]] = field(default_factory=dict)
    totals: dict[Outcome, int] = field(default_factory=lambda: dict.fromkeys(WORST_FIRST, 0))

    def add(self, test: str, outcome: Outcome) -> None:
        """One more test, whose name others may share."""
        self.named.setdefault(test, []).append(outcome)

    def mention(self, test: str, outcome: Outcome) -> None:
        """A test that may have come up before. The worst holds, so no printed line hides a failure."""
        outcomes = self.named.setdefault(test, [outcome])
        if outcome not in outcomes:
            outcomes[0] = min(outcomes[0], outcome, key=WORST_FIRST.index)

    def count(self, summary: str, words: Mapping[str, Outcome]) -> None:
        """Take totals from a line such as `2 failed, 1 passed`."""
        for number, word in re.findall(r"\b(\d{1,9}) (\w+)", summary):
            if word in words:
                self.totals[words[word]] += int(number)

    def tests(self) -> Iterable[tuple[str, Outcome]]:
        """Namesakes are numbered from the worst, so that the order in which they ran is no matter."""
        for test, outcomes in self.named.items():
            for number, outcome in enumerate(sorted(outcomes, key=WORST_FIRST.index), 1):
                yield (test if number == 1 else f"{test} #{number}"), outcome
