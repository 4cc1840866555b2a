"""What to do when an invocation fails. None of it spends a task's attempts."""

import time
from collections import Counter
from dataclasses import dataclass, field

from towpath.model.events import AgentParked
from towpath.model.state import State
from towpath.model.turns import Failure

TRIES = {
    "crash": 4,
    "overflow": 3,
    "timeout": 3,
    "malformed": 2,
    "declined": 1,
    "guard": 3,
    "server": 9,
    "limit": 50,
    "slice": 50,
    "stopped": 50,
}
"""The failure of each kind at which one turn is given up. A refused login stops the run instead."""
MENDED_BY_TIME = ("server", "limit")
CUT_SHORT = ("slice", "stopped")
PAUSES = (1, 4, 16, 64, 256, 900)
"""An agent's rests in a row, in seconds, where it names no reset."""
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
        """Before this turn's next try. For what time mends, it is the agent that rests."""
        return 4.0 ** (self.kinds["crash"] - 2) if failure.kind == "crash" else 0


def rest_after(state: State, agent: str, failure: Failure | None) -> list[AgentParked]:
    """Recorded together with the failure, so that no other lane slips in between."""
    if failure is None or failure.kind not in MENDED_BY_TIME:
        return []
    now, parked = time.time(), state.parked.get(agent)
    until = min(failure.resets_at or 0, now + LONGEST_REST)
    if parked is None or parked.until <= now:
        until = max(until, now + PAUSES[min(state.rests[agent], len(PAUSES) - 1)])
    elif until <= parked.until:
        return []
    return [AgentParked(agent, until, failure.detail)]
