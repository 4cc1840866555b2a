"""Plans to build, and how long they would take if only the agents took time."""

import heapq
import random
from dataclasses import dataclass, field

from measuring import LANES

from support.world import result, task

APPROVES = result({"findings": []})


@dataclass
class Graph:
    needs: dict[str, list[str]]
    """Each task comes after those that it needs."""
    coding: dict[str, float] = field(default_factory=dict)
    reviewing: dict[str, float] = field(default_factory=dict)

    def tasks(self):
        return [task(name, needs=needs, files=[f"{name}.txt"]) for name, needs in self.needs.items()]

    def script(self, world):
        for name, seconds in self.coding.items():
            world.script(f"coder.{name}", f"sleep {seconds}", f"echo {name} > {name}.txt")
        for name, seconds in self.reviewing.items():
            world.script(f"reviewer.{name}", f"sleep {seconds}", APPROVES)

    def with_no_overhead(self):
        """A simulation of the same policy: the ready task with the longest path after it goes first."""
        needs, path = self.needs, {}
        for name in reversed(needs):
            path[name] = 1 + max((path[other] for other in needs if name in needs[other]), default=0)
        now, running, landed, pending = 0, [], set(), sorted(needs, key=lambda name: -path[name])
        while pending or running:
            for name in [name for name in pending if landed.issuperset(needs[name])][: LANES - len(running)]:
                pending.remove(name)
                heapq.heappush(running, (now + self.coding[name] + self.reviewing.get(name, 0), name))
            now, name = heapq.heappop(running)
            landed.add(name)
        return now


def independent(size):
    return Graph({f"t{number}": [] for number in range(size)})


def chain(size):
    return Graph({f"t{number}": [f"t{number - 1}"] * bool(number) for number in range(size)})


def sleeping(seed, size, coding, reviewing=None):
    """Each task needs up to two earlier ones. Each turn sleeps for a time within the given bounds."""
    chance, names = random.Random(seed), [f"t{number}" for number in range(size)]
    graph = Graph(
        {name: chance.sample(names[:at], min(at, chance.randint(0, 2))) for at, name in enumerate(names)}
    )
    for name in names:
        graph.coding[name] = round(chance.uniform(*coding), 2)
        if reviewing:
            graph.reviewing[name] = round(chance.uniform(*reviewing), 2)
    return graph
