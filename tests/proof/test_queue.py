"""The merge queue."""

import pytest

from support.world import awaits, eventually, result, task, writes


def start_together(*names):
    """Each coder waits for the others, so that all start from one commit."""
    return "".join(['touch "$SHARED/began.$TOWPATH_TASK"\n', *(awaits(f"began.{name}") for name in names)])


def in_order(world, *names):
    """Run these tasks from one commit, and let each reach the queue after the one before it has landed."""
    world.script(
        "reviewer", 'until [ -e "$SHARED/go.$TOWPATH_TASK" ]; do sleep 0.02; done', result({"findings": []})
    )
    driver = world.start("run", "--plan", world.plan(*map(task, names)), "--json")
    eventually(lambda: all(f"reviewer.{name}.1" in world.turns for name in names))
    for name in names[:-1]:
        world.release(f"go.{name}")
        eventually(lambda name=name: name in world.git("log", "--branches", "--format=%s").split())
    world.release(f"go.{names[-1]}")
    return world.finish(driver)


def test_candidates_are_tested_side_by_side_on_top_of_those_ahead(world):
    waits_for_the_last = (
        f"n=$(ls *.txt | wc -l); touch {world.shared}/with.$((n)); "
        f"[ $n != 2 ] || until [ -e {world.shared}/with.4 ]; do sleep 0.02; done"
    )
    world.project(commands={"test": waits_for_the_last}, limits={"check_seconds": 15, "attempts": 1})
    world.script("coder", start_together(*"abcd"), 'touch "$TOWPATH_TASK.txt"')

    done = world.build(*map(task, "abcd"))

    assert done.status == 0, done
    assert len(world.events("CheckEnded")) == 1 + 4 + 3


def test_those_behind_a_bad_candidate_are_retried_without_it(world):
    fails_once_all_are_behind_it = (
        f"[ -e a.txt -a -e bad.txt ] || exit 0; touch {world.shared}/go; "
        f"[ -e c.txt -a -e d.txt ] && touch {world.shared}/all; "
        f"until [ -e {world.shared}/all ]; do sleep 0.02; done; exit 1"
    )
    world.project(
        commands={"test": fails_once_all_are_behind_it}, limits={"attempts": 1, "check_seconds": 20}
    )
    world.script("coder", start_together("a", "bad", "c", "d"), 'touch "$TOWPATH_TASK.txt"')
    world.script("reviewer.bad", awaits("a"), result({"findings": []}))
    for name in "cd":
        world.script(f"reviewer.{name}", awaits("go"), result({"findings": []}))
    driver = world.start("run", "--plan", world.plan(*map(task, ["a", "bad", "c", "d"])), "--json")
    eventually(lambda: "Add a" in world.git("log", "--branches", "--format=%s"))
    world.release("a")

    done = world.finish(driver)

    assert done.states == {"a": "landed", "bad": "blocked", "c": "landed", "d": "landed"}, done
    assert (world.shared / "all").exists()
    assert world.files(done.json["branch"]) == {"README.md", "a.txt", "c.txt", "d.txt"}


def test_of_two_that_fail_together_one_goes_back_with_the_evidence(world):
    world.project(commands={"test": "[ ! -e a.txt -o ! -e b.txt ] || { echo 'Error: both'; exit 1; }"})
    world.script("coder.b.2", "mv b.txt c.txt")

    done = in_order(world, "a", "b")

    assert [each["attempts"] for each in done.tasks.values()] == [1, 2], done
    assert "together with the work that has landed test exited with 1 (Error: both)" in world.prompt(
        "coder.b.2"
    )
    assert world.files(done.json["branch"]) == {"README.md", "a.txt", "c.txt"}


def test_a_neighbour_cannot_carry_a_task(world):
    world.project(limits={"attempts": 1})
    world.script("coder.b", awaits("go"), "touch b.txt")
    driver = world.start("run", "--plan", world.plan(task("a"), task("b", verify="test -e a.txt")), "--json")
    eventually(lambda: "Add a" in world.git("log", "--branches", "--format=%s"))
    world.release("go")

    assert "verify exited with 1" in world.finish(driver).tasks["b"]["reason"]


@pytest.mark.parametrize("path", ["deps.lock", "gen/index"])
def test_a_generated_file_that_both_changed_is_made_again_and_checked(world, path):
    generate = f"ls deps > {path}"
    files = {"deps/base": "", path: "base\n"}
    world.project(files, commands={"test": f"ls deps | diff - {path}"}, generated={path: generate})
    world.script("coder", 'touch "deps/$TOWPATH_TASK"', generate)

    done = in_order(world, "c", "d")

    assert [each["attempts"] for each in done.tasks.values()] == [1, 1], done
    assert world.git("show", f"{done.json['branch']}:{path}") == "base\nc\nd"


@pytest.mark.parametrize(
    "generated", [{}, {"deps.lock": "echo 'Error: offline'; exit 1"}], ids=["none", "broken"]
)
def test_with_no_working_generator_the_coder_gets_a_whole_lock_file_and_no_markers(world, generated):
    world.project({"deps.lock": "base\n"}, generated=generated)
    world.script("coder", 'echo "$TOWPATH_TASK" >> deps.lock')

    done = in_order(world, "a", "b")

    assert "make it again with its tool" in world.prompt("coder.b.2")
    assert world.git("show", f"{done.json['branch']}:deps.lock") == "base\na\nb"
    assert any("Error: offline" in note for note in done.json["notes"]) == bool(generated)


def test_a_migration_lands_only_once_its_number_is_free(world):
    world.project({"migrations/001_start.up.sql": ""})
    world.script("coder.a", writes({"migrations/002_a.up.sql": "", "migrations/001_start.down.sql": ""}))
    world.script("coder.b.1", writes({"migrations/002_b.up.sql": "b"}))
    world.script("coder.b.2", "true")
    world.script("coder.b.3", "mv migrations/002_b.up.sql migrations/003_b.up.sql")

    done = in_order(world, "a", "b")

    assert [(each["state"], each["attempts"]) for each in done.tasks.values()] == [
        ("landed", 1),
        ("landed", 3),
    ]
    assert "002_b.up.sql has the number of migrations/002_a.up.sql" in world.prompt("coder.b.2")


def test_checks_side_by_side_have_their_own_slot_ports_and_temp_directory(world):
    meet = f"""
        [ $(ls *.txt | wc -l) = 1 ] || exit 0
        mkdir "$TMPDIR/lock" || exit 1
        echo "$TOWPATH_SLOT $TOWPATH_PORTS" > {world.shared}/$(ls *.txt)
        until [ -e {world.shared}/a.txt -a -e {world.shared}/b.txt ]; do sleep 0.02; done
    """
    world.project(commands={"test": meet}, limits={"attempts": 1, "check_seconds": 20})

    done = world.build(task("a"), task("b"))

    assert (done.status, done.json["flaky"]) == (0, []), done
    first, second = ((world.shared / name).read_text().split() for name in ("a.txt", "b.txt"))
    assert first[0] != second[0] and first[1] != second[1]


def test_checks_that_want_one_port_go_on_one_at_a_time(world):
    once = f"[ ! -e a.txt ] || ! mkdir {world.shared}/clash || ! echo 'Address already in use'"
    done = world.project(commands={"test": once}, limits={"attempts": 1}).build(task("a"))

    assert (done.status, done.json["flaky"]) == (0, []), done
    assert any("one at a time" in note for note in done.json["notes"])


def test_checks_that_share_a_database_never_overlap(world):
    alone = (
        f"mkdir {world.shared}/db || touch {world.shared}/overlap; sleep 0.2; rmdir {world.shared}/db; true"
    )
    world.env["DATABASE_URL"] = "postgres://localhost/test"
    world.project(commands={"test": alone}, workspace={"env": ["DATABASE_URL"]})
    world.script("coder", start_together(*"abc"), 'touch "$TOWPATH_TASK.txt"')

    assert world.build(*map(task, "abc")).status == 0
    assert not (world.shared / "overlap").exists()


@pytest.mark.parametrize(
    ("tasks", "named"),
    [
        ([task("one", needs=["two"]), task("two", needs=["one"])], "two"),
        ([task("one", needs=["ghost"])], "ghost"),
        ([task("twin"), task("twin")], "twin"),
    ],
    ids=["cycle", "unknown", "duplicate"],
)
def test_an_unsound_plan_is_refused_before_any_turn(world, tasks, named):
    done = world.project().build(*tasks)

    assert (done.status, world.turns) == (2, [])
    assert named in done.json["error"]["message"]
