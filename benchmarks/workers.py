"""Four workers against one with sleeping agents, and the most that one coordinator gets through.

Usage: python benchmarks/workers.py [SECONDS_A_TURN]
"""

import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from measuring import new_world, row, timed

from support.cluster import Cluster, Temporal
from support.night import APPROVES, WORK
from support.world import task

TASKS, TARGET = 8, 3.6


def build(temporal, *, workers, slots, tasks, seconds):
    """Gives the time that it took, the coordinator's own CPU time, and how many jobs the workers ended."""
    with new_world() as world:
        lanes = workers * slots
        cluster = Cluster(world, temporal).project(limits={"parallel": lanes, "checks": max(lanes, 2)})
        world.script("coder", f"sleep {seconds}", WORK)
        world.script("reviewer", f"sleep {seconds}", APPROVES)
        crew = [cluster.worker(f"w{number}").start("--slots", slots) for number in range(workers)]
        for worker in crew:
            worker.says("serves")
        plan, before = world.plan(*(task(f"t{number}") for number in range(tasks))), os.times()
        wall, done = timed(lambda: world.finish(world.start("run", "--plan", plan, "--json"), 3600))
        after = os.times()
        assert (done.status, len(world.turns)) == (0, 2 * tasks), done
        jobs = sum(worker.log.read_text().count("\nended ") for worker in crew)
    return (
        wall,
        after.children_user + after.children_system - before.children_user - before.children_system,
        jobs,
    )


def measure(seconds=7):
    with tempfile.TemporaryDirectory() as folder, closing(Temporal(Path(folder))) as temporal:
        one, four = (build(temporal, workers=n, slots=1, tasks=TASKS, seconds=seconds)[0] for n in (1, 4))
        what = f"4 workers against 1: {TASKS} tasks, turns of {seconds:g} s"
        row(
            what,
            f"{one / four:.2f}x ({one:.1f} s, {four:.1f} s)",
            f"at least {TARGET}x",
            one / four >= TARGET,
        )
        for tasks in (6, 60):
            wall, cpu, jobs = build(temporal, workers=4, slots=16, tasks=tasks, seconds=0)
            value = f"{jobs / wall:.1f} jobs/s; {1000 * cpu / jobs:.0f} ms of its CPU a job, git included"
            row(f"one coordinator: {tasks} instant tasks on 64 lanes, all on this machine", value)


if __name__ == "__main__":
    measure(*map(float, sys.argv[1:]))
