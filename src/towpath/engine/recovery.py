"""What to do when an invocation fails. None of it spends a task's attempts."""

from collections import Counter
from dataclasses import dataclass, field

from towpath.model.turns import Failure

TRIES = {
    "crash": 4,
    "overflow": 3,
    "timeout": 3,
    "malformed": 2,
    "server": 9,
    "limit": 50,
    "slice": 50,
    "stopped": 50,
}
"""The failure of each kind at which one turn is given up. A refused login stops the run instead."""
MENDED_BY_TIME = ("server", "limit")
CUT_SHORT = ("slice", "stopped")
LONGEST_PAUSE = 900
LONGEST_REST = 8 * 86_400
"""No reset is believed to be further off: the longest usage limits are weekly."""


@dataclass
class Recovery:
    """The failures of one turn. It is rebuilt from the journal, so its bounds hold across restarts."""

    kinds: Counter[str] = field(default_factory=Counter)
    seen: set[object] = field(default_factory=set)

    def may_retry(self, failure: Failure, circumstances: object) -> bool:
        """Never twice over the same failure in the same circumstances, unless waiting is the remedy."""
        if failure.kind not in TRIES:
            return True
        self.kinds[failure.kind] += 1
        repeated = (failure, circumstances) in self.seen
        self.seen.add((failure, circumstances))
        if repeated and failure.kind not in (*MENDED_BY_TIME, *CUT_SHORT):
            return False
        return self.kinds[failure.kind] < TRIES[failure.kind]

    def pause(self, failure: Failure) -> float:
        earlier = self.kinds[failure.kind] - 1
        if failure.kind in MENDED_BY_TIME:
            return min(LONGEST_PAUSE, 4.0**earlier)
        return 0.25 * 4.0**earlier if failure.kind == "crash" else 0
