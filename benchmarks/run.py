"""Measure Towpath's own cost through the real command, with scripted agents.

Usage: python benchmarks/run.py [schedule] [overhead] [large] [status] [queue]
"""

import heapq
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.world import World, awaits, eventually, result, task

APPROVES = result({"findings": []})


@contextmanager
def new_world():
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        try:
            yield world
        finally:
            world.close()


def timed(action):
    began = time.perf_counter()
    outcome = action()
    return time.perf_counter() - began, outcome


def time_build(world, tasks):
    seconds, done = timed(lambda: world.build(*tasks))
    assert done.status == 0, done
    return seconds


def row(measure, value, target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"| {measure} | {value} | {target} | {verdict} |", flush=True)


def with_no_overhead(needs, seconds, lanes):
    """When the same policy would end if nothing but the agents took time."""
    path = {}
    for name in reversed(needs):
        path[name] = 1 + max((path[other] for other in needs if name in needs[other]), default=0)
    now, running, landed, pending = 0, [], set(), sorted(needs, key=lambda name: -path[name])
    while pending or running:
        for name in [name for name in pending if landed.issuperset(needs[name])][: lanes - len(running)]:
            pending.remove(name)
            heapq.heappush(running, (now + seconds[name], name))
        now, name = heapq.heappop(running)
        landed.add(name)
    return now


def schedule():
    """A fresh random graph each time: coders sleep 2-6 s and reviewers 1-2 s."""
    seed = random.randrange(10_000)
    chance, names = random.Random(seed), [f"t{number}" for number in range(32)]
    needs = {name: chance.sample(names[:at], min(at, chance.randint(0, 2))) for at, name in enumerate(names)}
    seconds = {}
    with new_world() as world:
        world.project()
        for name in names:
            coding, reviewing = round(chance.uniform(2, 6), 2), round(chance.uniform(1, 2), 2)
            seconds[name] = coding + reviewing
            world.script(f"coder.{name}", f"sleep {coding}", f"touch {name}.txt")
            world.script(f"reviewer.{name}", f"sleep {reviewing}", APPROVES)
        wall = time_build(world, [task(name, needs=needs[name]) for name in names])
    ideal = with_no_overhead(needs, seconds, 4)
    value = f"{wall / ideal:.3f}x ({wall:.1f} s against {ideal:.1f} s)"
    row(f"32 sleeping tasks on 4 lanes, seed {seed}", value, "1.10x", wall <= 1.1 * ideal)


def chain(length):
    return [task(f"t{number}", needs=[f"t{number - 1}"] * bool(number)) for number in range(length)]


def cost_of_a_task(files, length):
    with new_world() as world:
        world.project({f"src/{number // 100}/{number}.py": f"N = {number}\n" for number in range(files)})
        time_build(world, chain(2))
        one = statistics.median(time_build(world, chain(1)) for _ in range(3))
        return one, (time_build(world, chain(1 + length)) - one) / length


def overhead():
    one, each = cost_of_a_task(20, 30)
    row("a whole run of one instant task, 20 files", f"{one:.2f} s")
    row("each further task of a chain, 20 files", f"{each:.3f} s", "0.25 s", each <= 0.25)


def large():
    row("each further task of a chain, 50,000 files", f"{cost_of_a_task(50_000, 6)[1]:.2f} s")


def status():
    with new_world() as world:
        time_build(world.project(), [task(f"t{number}") for number in range(32)])
        commands = ([sys.executable, "-c", "pass"], [Path(sys.executable).with_name("towpath"), "status"])
        options = {"cwd": world.repo, "env": world.env, "check": True, "capture_output": True}
        rounds = [[timed(lambda c=c: subprocess.run(c, **options))[0] for c in commands] for _ in range(21)]
    bare, ours = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
    target = f"{3 * bare + 100:.0f} ms: 3 x {bare:.0f} ms + 100 ms"
    row("`status` of 32 tasks", f"{ours:.0f} ms", target, ours < 3 * bare + 100)


def time_the_queue(slots, one_is_bad):
    """From when all 16 have passed alone, and the suite starts to take 5 s, to the end of the run."""
    names = [f"t{number}" for number in range(16)]
    with new_world() as world:
        suite = f"[ ! -e {world.shared}/go ] || sleep 5; ! {{ [ -e first.txt ] && [ -e bad.txt ]; }}"
        world.project(commands={"test": suite}, limits={"parallel": 17, "checks": slots, "attempts": 1})
        for place, name in enumerate(names):
            world.script(f"reviewer.{name}", awaits("go"), f"sleep {place / 50}", APPROVES)
        world.script("coder.t5", "touch bad.txt" if one_is_bad else "touch good.txt")
        driver = world.start("run", "--plan", world.plan(*map(task, [*names, "first"])), "--json")
        eventually(lambda: len(world.turns) == 34 and world.events("TaskLanded"))
        world.release("go")
        seconds, done = timed(lambda: world.finish(driver))
    assert list(done.states.values()).count("landed") == 17 - one_is_bad, done
    return seconds


def queue():
    for label, one_is_bad, target in (("all good", False, 3), ("one bad", True, 2)):
        serial, stacked = (time_the_queue(slots, one_is_bad) for slots in (1, 4))
        value = f"{serial / stacked:.2f}x sooner ({stacked:.0f} s against {serial:.0f} s)"
        row(
            f"16 candidates, 4 check slots against 1, {label}",
            value,
            f"{target}x",
            serial >= target * stacked,
        )


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (schedule, overhead, large, status, queue)}
    if not set(sys.argv[1:]) <= set(measures):
        sys.exit(__doc__)
    print("| measure | result | target | |\n|---|---|---|---|")
    for name in sys.argv[1:] or measures:
        measures[name]()
