"""Towpath and Bernstein on the same plans, by the same clock: from the command's start to each merge."""

import math
import random
import statistics
import time
from functools import partial

import bernstein
from bernstein import Tuning
from graphs import chain, independent, sleeping
from measuring import at_once, new_world, row, source_files

FILES = source_files(20)
PATIENCE_SECONDS = 360
BUSY, BRISK = Tuning(tick_seconds=0), Tuning(tick_seconds=1)
INSTANT = {
    "1 task": (independent(1), (BUSY, BRISK)),
    "8 independent": (independent(8), (BRISK, Tuning(tick_seconds=10, agents=2))),
    "a chain of 4": (chain(4), (BRISK, Tuning(tick_seconds=5))),
}
"""Each plan, and the tunings that Bernstein tries on it. Its best time counts."""


def merges(world, graph, start, branches):
    """When each task's file was first on the branch, in order. One that never was takes for ever."""
    began, driver, heads = time.perf_counter(), start(), world.repo / ".git/refs/heads"
    wanted, seen, times = {f"{name}.txt" for name in graph.needs}, set(), []
    while len(times) < len(graph.needs):
        is_over, now = driver.poll() is not None, time.perf_counter() - began
        for tip in {ref.read_text().strip() for ref in heads.glob(branches) if ref.suffix != ".lock"} - seen:
            seen.add(tip)
            times += [now] * (len(world.files(tip) & wanted) - len(times))
        if is_over or now > PATIENCE_SECONDS:
            times += [math.inf] * (len(wanted) - len(times))
        time.sleep(0.05 if graph.coding else 0.005)
    return times


def ours(graph, after=0):
    time.sleep(after)
    with new_world() as world:
        graph.script(world.project(FILES))
        start = partial(world.start, "run", "--plan", world.plan(*graph.tasks()), "--json")
        times = merges(world, graph, start, "towpath/*")
        assert world.finish(world.started[0]).status == 0
    return times


def theirs(graph, tuning):
    with new_world() as world:
        bernstein.prepare(world, graph, FILES, tuning)
        return merges(world, graph, partial(bernstein.start, world), bernstein.BRANCH)


def compare(measure, our_seconds, tried, target):
    if not (finished := sorted(filter(math.isfinite, tried))):
        row(measure, f"{our_seconds:.2f} s; Bernstein did not merge it all", f"{target}x Bernstein")
        return
    ratio, each = finished[0] / our_seconds, " and ".join(f"{seconds:.2f} s" for seconds in finished)
    value = f"{ratio:.1f}x faster ({our_seconds:.2f} s against {each})"
    row(measure, value, f"{target}x Bernstein", ratio >= target)


def instant():
    bernstein.install()
    for label, (graph, tunings) in INSTANT.items():
        our_seconds = statistics.median(ours(graph)[-1] for _ in range(5))
        tried = [theirs(graph, tuning)[-1] for tuning in tunings]
        compare(f"all merged, instant agents: {label}", our_seconds, tried, 10)
    our_seconds = statistics.median(step(ours) for _ in range(5))
    tried = [step(partial(theirs, tuning=tuning)) for tuning in (BUSY, BRISK)]
    compare("one step of a chain", our_seconds, tried, 8)


def step(build):
    """From the first merge of two to the second, which no limit on spawns holds back."""
    first, second = build(chain(2))
    return second - first


def against_the_ideal(seed, graph, wall, target):
    ideal, label = graph.with_no_overhead(), f"{len(graph.needs)} sleeping tasks, seed {seed}"
    value = f"{wall / ideal:.3f}x ({wall:.1f} s against {ideal:.1f} s)"
    row(f"{label}, against a simulation with no overhead", value, f"{target}x", wall <= target * ideal)


def schedule():
    seed = random.randrange(10_000)
    graph = sleeping(seed, 32, (5, 30), reviewing=(2, 10))
    against_the_ideal(seed, graph, ours(graph)[-1], 1.1)


def sleeping_agents():
    """On graphs that are drawn afresh. The runs mostly sleep, so they share the machine, but start apart."""
    bernstein.install()
    first, *seeds = random.sample(range(10_000), 4)
    unreviewed = sleeping(first, 12, coding=(5, 30))  # Bernstein has no reviewer, so ours answers at once.
    graphs = {first: unreviewed} | {seed: sleeping(seed, 16, (5, 30), reviewing=(5, 30)) for seed in seeds}
    runs = [partial(theirs, unreviewed, tuning) for tuning in (BRISK, Tuning(tick_seconds=5))]
    runs += [partial(ours, graph, after=20 + 3 * place) for place, graph in enumerate(graphs.values())]
    brisk, paced, *walls = (times[-1] for times in at_once(*runs))
    for (seed, graph), wall in zip(graphs.items(), walls, strict=True):
        against_the_ideal(seed, graph, wall, 1.05)
    compare(f"12 sleeping tasks, seed {first}", walls[0], [brisk, paced], 2)
