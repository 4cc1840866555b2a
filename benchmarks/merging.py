"""The merge queue, with several check slots against one."""

from graphs import APPROVES
from measuring import at_once, new_world, row, timed

from support.world import awaits, eventually, task

CASES = (("all good", False, 3), ("one bad", True, 2))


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
    """The runs with one slot mostly sleep, so they share the machine."""
    serials = at_once(lambda: time_the_queue(1, False), lambda: time_the_queue(1, True))
    for serial, (label, one_is_bad, target) in zip(serials, CASES, strict=True):
        stacked = time_the_queue(4, one_is_bad)
        value = f"{serial / stacked:.2f}x sooner ({stacked:.0f} s against {serial:.0f} s)"
        row(
            f"16 candidates, 4 check slots against 1, {label}",
            value,
            f"{target}x",
            serial >= target * stacked,
        )
