"""Count the turns and prompt bytes of each lane, through the real command, with scripted agents.

Usage: python benchmarks/lanes.py
"""

import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.closer import close
from support.programme import GOAL, program
from support.thinker import opening, think
from support.world import World, task


def quick(world):
    think(world.project(), opening=opening("quick", task=[task("a", verify="test -f a.txt")]))


def standard(world):
    close(think(world.project()))


def from_an_empty_folder(world):
    world.repo.mkdir()
    program(world.configure(commands={}))


def measure(lane, prepare):
    with tempfile.TemporaryDirectory() as folder, closing(World(Path(folder))) as world:
        prepare(world)
        done = world.towpath("run", GOAL, "--unattended", "--json")
        assert done.status == 0, done
        turns, size = Counter(turn.partition(".")[0] for turn in world.turns), Counter()
        for prompt in world.shared.glob("*/prompt"):
            size[prompt.parent.name.partition(".")[0]] += prompt.stat().st_size
    roles = ", ".join(f"{role} {number} ({size[role]:,})" for role, number in turns.items())
    print(f"| {lane} | {len(done.tasks)} | {turns.total()} | {size.total():,} | {roles} |", flush=True)


if __name__ == "__main__":
    print("| lane | tasks | turns | prompt bytes | turns (and bytes) by role |\n|---|---|---|---|---|")
    for lane, prepare in {"quick": quick, "standard": standard, "program": from_an_empty_folder}.items():
        measure(lane, prepare)
