"""Whole nights of mishaps. TOWPATH_LONG=1 runs fifty."""

import random

import pytest

from support.night import APPROVES, HANGS, LONG, WORK, asks, at_first, drive_through_kills, fails, leases
from support.world import result, task

MISHAPS = {
    "crash": "kill -9 $$",
    "hang": HANGS,
    "limit": fails("limit", detail="429"),
    "server": fails("server", detail="503"),
    "malformed": result({"summary": 7, "findings": 7}) + "exit",
}
ODDS = {None: 20, "crash": 3, "hang": 1, "limit": 1, "server": 1, "malformed": 3}


def mishap(chance):
    (name,) = chance.choices(list(ODDS), list(ODDS.values()))
    return at_first(MISHAPS[name]) if name else ""


@pytest.mark.parametrize("seed", range(50 if LONG else 1))
def test_a_night_needs_no_person_but_for_what_is_reserved(world, seed, record_property):
    chance, names = random.Random(seed), [f"t{number}" for number in range(20)]
    reserved, others = chance.sample(names[6:], 2), chance.sample(names, 3)
    world.project(limits={"turn_seconds": 5})
    tasks, held = [], set(reserved)
    for number, name in enumerate(names):
        needs = chance.sample(names[:number], min(number, chance.choice([0, 0, 1, 2])))
        tasks.append(task(name, needs=needs))
        held |= {name} if held.intersection(needs) else set()
        flags = {chance.choice(["money", "irreversible"]): name in reserved}
        work = asks(f"Which way for {name}?", **flags) if name in (*reserved, *others) else WORK
        world.script(f"coder.{name}", mishap(chance), work)
        world.script(f"reviewer.{name}", mishap(chance), APPROVES)

    arguments = ["run", "--plan", world.plan(*tasks), "--unattended"]
    done, kills = drive_through_kills(world, arguments, chance, events=130, power_cut=seed % 3 == 0)

    record_property("kills", kills)
    assert (done.status, done.json["state"]) == (4, "waiting"), done
    begun = {each["id"] for each in tasks if not held.intersection(each["needs"])}
    assert done.states == {
        name: "landed" if name not in held else "waiting" if name in begun else "pending" for name in names
    }
    assert {d["task"]: d["answered_by"] for d in done.json["decisions"]} == {
        name: None if name in reserved else "agent-default" for name in begun & {*reserved, *others}
    }
    assert world.files(done.json["branch"]) == {"README.md"} | {f"{name}.txt" for name in begun - held}
    assert {done.tasks[name]["attempts"] for name in begun} == {1}
    assert leases(world) == []
