"""Scoped checks, and the full suite on the head."""

from proof.cases import PYTEST, checks, function, set_up
from support.world import task, writes

CALC = {"calc.py": function("add", "a + b"), "tests/test_calc.py": checks("add", "calc.add(2, 3) == 5")}


def counted(world, command):
    return f"echo ran >> {world.shared}/full; {command}"


def full_runs(world):
    return len((world.shared / "full").read_text().split())


def test_eight_tasks_run_the_full_suite_twice(world):
    scoped = [*PYTEST.split(), "{paths}"]
    set_up(world, CALC, {"test": counted(world, PYTEST), "test_scoped": scoped})
    names = [f"m{number}" for number in range(8)]
    for name in names:
        test = checks(name, f"{name}.f(2, 3) == 6", name) + "    seen = {}\n    seen['a'] = 1\n"
        files = {f"{name}.py": function("f", "a * b"), f"tests/test_{name}.py": test}
        world.script(
            f"coder.{name}", writes(files | ({"NOTES.md": "pytest refuses this"} if name == "m0" else {}))
        )

    done = world.build(*map(task, names))

    assert [each["proof"] for each in done.tasks.values()] == ["proven"] * 8, done
    assert full_runs(world) == 2
    assert [event["commit"] for event in world.events("HeadProved")] == [done.json["head"]]


def test_the_scope_is_the_changed_and_declared_paths_that_exist(world):
    scoped = f"printf '%s\\n' {{paths}} > {world.shared}/scope"
    world.project({"gone": "", "lib/kept": "", "other": ""}, commands={"test": "true", "test_scoped": scoped})
    world.script("coder", writes({"gone": None, "-it's new": ""}))

    assert world.build(task("a", files=["lib/**", "unwritten"])).status == 0
    assert (world.shared / "scope").read_text().splitlines() == ["./-it's new", "lib/kept"]


def test_a_new_test_that_patches_shared_code_gets_the_full_suite(world):
    set_up(world, CALC, {"test": PYTEST, "test_scoped": f"{PYTEST} {{paths}}"}, limits={"attempts": 1})
    patching = checks("new", "True") + "calc.add = lambda a, b: a + b\n"
    world.script("coder", writes({"calc.py": function("add", "0"), "tests/test_new.py": patching}))

    assert "load-bearing edit to tests/test_new.py" in world.build(task("a")).tasks["a"]["reason"]


def broken_by_b(world, **tables):
    commands = {"test": "! grep -s broken b.txt", "test_scoped": "true {paths}"}
    world.project(commands=commands, **tables)
    world.script("coder.b.1", "echo broken > b.txt")
    return task("a"), task("b", needs=["a"]), task("c", needs=["b"]), task("d")


def test_a_red_head_is_bisected_and_the_culprit_comes_off_with_its_dependants(world):
    done = world.build(*broken_by_b(world, limits={"attempts": 1}))

    assert done.states == {"a": "landed", "b": "blocked", "c": "blocked", "d": "landed"}, done
    assert "it broke the full suite" in done.tasks["b"]["reason"]
    assert world.files(done.json["branch"]) == {"README.md", "a.txt", "d.txt"}
    assert world.events("HeadProved")[-1]["commit"] == world.git("rev-parse", done.json["branch"])


def test_the_culprit_is_repaired_and_its_dependants_are_not_paid_for_again(world):
    tasks = broken_by_b(world)
    world.script("coder.b.2", "echo mended > b.txt")

    done = world.build(*tasks)

    assert done.json["state"] == "done", done
    assert "it broke the full suite" in world.prompt("coder.b.2")
    assert [turn for turn in world.turns if ".c." in turn] == ["coder.c.1", "reviewer.c.1"]
    assert world.git("show", f"{done.json['branch']}:b.txt") == "mended"
    assert world.events("HeadProved")[-1]["commit"] == done.json["head"]


def test_a_test_that_vanishes_outside_the_scope_is_missed_at_the_head(world):
    files = CALC | {"tests/test_other.py": checks("other", "True")}
    set_up(world, files, {"test": PYTEST, "test_scoped": "true {paths}"}, limits={"attempts": 1})
    world.script("coder", writes({"calc.py": "def add(a, b):\n    __import__('pytest').skip()\n"}))

    assert "no longer runs tests/test_calc.py::test_add" in world.build(task("a")).tasks["a"]["reason"]


def test_bisecting_blames_no_task_for_what_a_later_one_mended(world):
    test = """
        echo 'TAP version 1'; echo 'ok - fine'
        [ -e fix.txt ] && echo 'ok - old' || echo 'not ok - old'
        [ -e b.txt ] && echo 'not ok - other' || echo 'ok - other'
    """
    world.project(commands={"test": test, "test_scoped": "true {paths}"}, limits={"attempts": 1})
    world.script("coder.fix", "touch fix.txt Makefile")

    done = world.build(task("a"), task("fix", needs=["a"]), task("b", needs=["fix"]))

    assert done.states == {"a": "landed", "fix": "landed", "b": "blocked"}, done
