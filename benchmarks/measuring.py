"""What the benchmarks share: a throwaway machine, a stopwatch and one row of the table."""

import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.world import World

LANES = 4
SCRATCH = Path(tempfile.gettempdir(), "towpath-benchmarks")
"""Keeps what is slow to fetch."""


@contextmanager
def new_world():
    with tempfile.TemporaryDirectory() as folder, closing(World(Path(folder))) as world:
        yield world


def timed(action):
    began = time.perf_counter()
    outcome = action()
    return time.perf_counter() - began, outcome


def at_once(*actions):
    with ThreadPoolExecutor(len(actions)) as threads:
        return list(threads.map(lambda action: action(), actions))


def time_command(world, *args, times=1, status=0):
    """The median, from the start of the process to its end."""
    samples = [timed(lambda: world.towpath(*args)) for _ in range(times)]
    assert all(done.status == status for _, done in samples), samples
    return statistics.median(seconds for seconds, _ in samples)


def time_build(world, tasks, times=1):
    return time_command(world, "run", "--plan", world.plan(*tasks), "--json", times=times)


def source_files(number):
    return {f"src/{each // 100}/{each}.py": f"N = {each}\n" for each in range(number)}


def row(measure, value, target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"| {measure} | {value} | {target} | {verdict} |", flush=True)
