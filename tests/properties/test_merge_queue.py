"""Real runs in which random pairs of changes, each sound alone, fail together or conflict."""

import random
from itertools import combinations

import pytest

from support.night import LONG, WORK
from support.world import task


@pytest.mark.parametrize("seed", range(60 if LONG else 2))
def test_every_commit_passes_and_a_task_is_turned_away_only_for_one_that_landed(world, seed):
    chance, names = random.Random(seed), list("abcde")
    *enemies, editors = pairs = chance.sample(list(combinations(names, 2)), 3)
    test = " && ".join(f"! test -e {one}.txt -a -e {other}.txt" for one, other in enemies)
    limits = {"attempts": 1, "parallel": chance.randint(3, 5), "checks": chance.randint(1, 4)}
    world.project(commands={"test": f"sleep 0.0{chance.randrange(9)}; {test}"}, limits=limits)
    for name in names:
        edit = f"echo {name} > shared.md" * (name in editors)
        world.script(f"coder.{name}", f"sleep 0.0{chance.randrange(9)}", edit, WORK)

    done = world.build(*map(task, names))

    branch = done.json["branch"]
    order = world.git(
        "log", "--reverse", "--format=%(trailers:key=Towpath-Task,valueonly)", f"main..{branch}"
    )
    landed = order.split()
    assert sorted(landed) == [name for name in names if done.states[name] == "landed"], done
    for count in range(len(landed)):
        files = world.files(f"{branch}~{len(landed) - 1 - count}") - {"README.md", "shared.md"}
        assert files == {f"{name}.txt" for name in landed[: count + 1]}
    assert not any({*pair} <= {*landed} for pair in enemies)
    for name in {*names} - {*landed}:
        assert any({*pair} & {*landed} for pair in pairs if name in pair), done
        assert done.states[name] == "blocked" and "itself failed" not in done.tasks[name]["reason"]
    if writers := [name for name in landed if name in editors]:
        assert world.git("show", f"{branch}:shared.md") == writers[-1]
    assert world.towpath("verify").status == 0
