"""`kill -9` at random instants. TOWPATH_LONG=1 runs two hundred seeds."""

import random
from collections import Counter

import pytest

from support.night import LONG, REJECTS, drive_through_kills, jobs, leases
from support.world import costs, eventually, result, task

TURNS = ["coder.a.1", "coder.a.2", "reviewer.a.2", "coder.b.1", "reviewer.b.1", "coder.b.2", "reviewer.b.2"]
TURNS += ["coder.c.1", "reviewer.c.1"]


@pytest.mark.parametrize("seed", range(200 if LONG else 20))
def test_a_killed_run_converges_and_repeats_no_finished_turn(world, seed, record_property):
    power_cut = seed % 3 == 0
    world.project(commands={"test": "! grep -s wrong a.txt"})
    world.script("coder.a.1", "echo wrong > a.txt", costs(0.25))
    world.script(
        "coder.a.2", "test -s a.txt || test $NTH -gt 1", "sleep 0.1", "echo right > a.txt", costs(0.25)
    )
    world.script("coder.b.1", "cp a.txt b.txt")
    world.script("reviewer.b.1", "sleep 0.1", REJECTS)
    world.script("coder.b.2", "test -s b.txt", "echo mended > mended.txt", result({"summary": "Mended."}))
    world.script("coder.c", "sleep 0.2", "echo c > c.txt")
    plan = world.plan(task("a"), task("b", needs=["a"]), task("c"))

    done, kills = drive_through_kills(
        world, ["run", "--plan", plan], random.Random(seed), events=46, power_cut=power_cut
    )

    record_property("kills", kills)
    assert (done.status, done.json["state"]) == (0, "done"), done
    branch = done.json["branch"]
    assert world.git("grep", "", branch).replace(f"{branch}:", "").splitlines() == [
        "README.md:A project.",
        "a.txt:right",
        "b.txt:right",
        "c.txt:c",
        "mended.txt:mended",
    ]
    assert world.git("rev-list", "--count", f"main..{branch}") == "3"
    assert {name: each["attempts"] for name, each in done.tasks.items()} == {"a": 2, "b": 2, "c": 1}
    if power_cut:
        endings = Counter(e["report"].get("failure", {}).get("kind") for e in world.events("TurnEnded"))
        assert endings.keys() <= {None, "stopped"}
        assert endings[None] == len(TURNS) <= len(world.turns) <= endings.total()
    else:
        assert sorted(world.turns) == sorted(TURNS)
        assert done.json["spent_usd"] == 0.5
    assert leases(world) == []
    eventually(lambda: not jobs(world))
