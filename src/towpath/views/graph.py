"""Where each task goes in a drawing of what needs what: to the right of all that it needs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from math import ceil
from statistics import fmean

MOST_NAMED = 40
"""With more tasks than this, each is drawn as a dot."""
TALLEST_NAMED, TALLEST_DOTS = 8, 14
WIDEST_UNLINKED = 5


@dataclass(frozen=True)
class Graph:
    places: dict[str, tuple[int, float]]
    """Each task's column and row."""
    edges: list[tuple[str, str]]
    """From a need to its task, unless another path already says so."""
    columns: int
    rows: int
    is_dense: bool


def graph_of(needs: Mapping[str, Sequence[str]]) -> Graph:
    depth: dict[str, int] = {}
    behind: dict[str, set[str]] = {}
    edges = []
    for name in TopologicalSorter(needs).static_order():
        depth[name] = 1 + max((depth[need] for need in needs[name]), default=-1)
        implied = set[str]().union(*(behind[need] for need in needs[name]))
        behind[name] = implied.union(needs[name])
        edges += [(need, name) for need in needs[name] if need not in implied]
    waves = defaultdict(list)
    for name in needs:
        waves[depth[name]].append(name)

    is_dense = len(needs) > MOST_NAMED
    rows = min(TALLEST_DOTS if is_dense else TALLEST_NAMED, max(map(len, waves.values()), default=1))
    if not (edges or is_dense):
        rows = ceil(len(needs) / WIDEST_UNLINKED) or 1
    places: dict[str, tuple[int, float]] = {}
    columns = 0
    for _, wave in sorted(waves.items()):
        wave.sort(key=lambda name: fmean([places[need][1] for need in needs[name]] or [0]))
        for first in range(0, len(wave), rows):
            column = wave[first : first + rows]
            places |= {name: (columns, row + (rows - len(column)) / 2) for row, name in enumerate(column)}
            columns += 1
    return Graph(places, edges, columns, rows, is_dense)
