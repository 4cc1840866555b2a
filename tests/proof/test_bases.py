"""Bases that are red, flaky or have no tests."""

from proof.cases import evidence
from support.world import awaits, eventually, task, writes

TAP = """echo 'TAP version 1'; status=0
for test in tests/*.sh; do
    if sh "$test"; then echo "ok - $test"; else echo "not ok - $test"; status=1; fi
done
exit $status
"""


def with_tests(world, attempts=1, **tests):
    """A runner with results for each test, which starts in milliseconds."""
    files = {"run.sh": TAP, **{f"tests/{name}.sh": text for name, text in tests.items()}}
    return world.project(files, commands={"test": "sh run.sh"}, limits={"attempts": attempts})


def every_other_time(world):
    """Fails on its first run, its third, and so on."""
    return f"echo >> {world.shared}/runs; [ $(($(wc -l < {world.shared}/runs) % 2)) = 0 ]"


def just_once(world):
    return f"! mkdir {world.shared}/once 2>/dev/null"


def after_a_lands(world, *tasks):
    driver = world.start("run", "--plan", world.plan(*tasks), "--json")
    eventually(lambda: "Add a" in world.git("log", "--branches", "--format=%s"))
    world.release("go")
    return world.finish(driver)


def test_on_a_red_base_passing_means_no_new_failure(world):
    with_tests(world, old="false", fine="[ ! -e b.txt ]")

    done = world.build(task("a"), task("b"))

    assert done.states == {"a": "landed", "b": "blocked"}, done
    assert done.tasks["b"]["reason"] == "test failed: tests/fine.sh"
    assert any("already fail" in note and "tests/old.sh" in note for note in done.json["notes"])


def test_a_mended_test_binds_later_work_but_not_work_that_began_before(world):
    with_tests(world, old="[ -e a.txt -a ! -e c.txt ]", fine="true")
    world.script("coder.b", awaits("go"), "touch b.txt")
    world.script("coder.c", awaits("go"), "touch c.txt")

    done = after_a_lands(world, task("a"), task("b"), task("c"))

    assert done.states == {"a": "landed", "b": "landed", "c": "blocked"}, done


def test_a_red_test_cannot_be_mended_by_weakening_it(world):
    with_tests(world, old="false", fine="true").script("coder", "echo true > tests/old.sh")
    assert "load-bearing edit to tests/old.sh" in world.build(task("a")).tasks["a"]["reason"]


def test_verify_may_sweep_up_an_old_failure_but_not_one_that_it_names(world):
    with_tests(world, old="false", fine="true")
    world.script(
        "coder", 'touch "$TOWPATH_TASK.txt"', 'echo "[ -e $TOWPATH_TASK.txt ]" > "tests/$TOWPATH_TASK.sh"'
    )

    done = world.build(task("a", verify="sh run.sh"), task("b", verify="sh run.sh tests/old.sh"))

    assert done.tasks["a"]["proof"] == "proven", done
    assert done.tasks["b"]["reason"] == "verify failed: tests/old.sh"


def test_a_red_base_with_no_results_is_the_owners_to_judge_unless_a_task_is_to_mend_it(world):
    world.project(commands={"test": "test -e a.txt"})

    asked = world.build(task("b"))
    assert (asked.status, world.turns) == (4, []), asked

    assert world.build(task("a", verify="test -e a.txt")).tasks["a"]["proof"] == "proven"


def test_a_missing_command_is_never_already_failing(world):
    done = world.project(commands={"test": "no-such-runner"}).build(task("a", verify="no-such-runner"))
    assert (done.status, done.json["error"]["code"], world.turns) == (3, "program_missing", [])


def test_a_command_that_goes_missing_is_no_pass_though_it_was_excused(world):
    world.project({"go.sh": "exit 1"}, commands={"test": "sh go.sh"}, limits={"attempts": 1})
    world.script("coder.a", "echo no-such-runner > go.sh")

    done = world.build(task("a", files=["go.sh"]), task("mend", needs=["a"], verify="sh go.sh"))

    assert "test is incomplete: could not start a program" in done.tasks["a"]["reason"]


def test_with_no_tests_those_that_a_task_adds_become_checks_from_then_on(world):
    world.project(commands={}, limits={"attempts": 1})
    added = {"a.txt": "right", "tests/a.sh": "grep right a.txt", "Makefile": "test:\n\tsh tests/a.sh\n"}
    world.script("coder.a", writes(added))
    world.script("coder.early", awaits("go"), "touch early.txt")
    world.script("coder.b", "echo wrong > a.txt")

    done = after_a_lands(world, task("a"), task("early"), task("b", needs=["a"]))

    assert done.states == {"a": "landed", "early": "landed", "b": "blocked"}, done
    assert "test exited with 2" in done.tasks["b"]["reason"]
    assert evidence(world)["a"]["commands"] == {"test": "make test"}


def test_with_no_runner_in_sight_a_verify_that_runs_new_tests_becomes_a_check(world):
    world.project(commands={}, limits={"attempts": 1})
    world.script("coder.a", writes({"a.txt": "right", "tests/a.sh": "grep right a.txt"}))
    world.script("coder.b", "echo wrong > a.txt")

    done = world.build(task("a", verify="sh tests/a.sh"), task("b", needs=["a"]))

    assert "verify:a exited with 1" in done.tasks["b"]["reason"], done


def test_a_flaky_test_is_reported_and_no_coder_goes_after_it(world):
    with_tests(world, attempts=3, shaky=f"[ ! -e a.txt ] || {just_once(world)}")

    done = world.build(task("a"))

    assert (done.status, done.json["flaky"]) == (0, ["tests/shaky.sh"]), done
    assert world.turns == ["coder.a.1", "reviewer.a.1"]


def test_a_test_that_is_flaky_on_the_base_too_is_nobodys_fault(world):
    first_run_passes = f"mkdir {world.shared}/first 2>/dev/null || {{ {every_other_time(world)}; }}"
    done = with_tests(world, shaky=first_run_passes).build(task("a"))
    assert (done.status, done.json["flaky"]) == (0, ["tests/shaky.sh"]), done


def test_a_flaky_test_hides_no_real_failure(world):
    with_tests(world, shaky=every_other_time(world), real="[ ! -e a.txt ]")

    done = world.build(task("a"))

    assert done.tasks["a"]["reason"] == "test failed: tests/real.sh", done
    assert done.json["flaky"] == ["tests/shaky.sh"]


def test_a_flaky_test_that_the_change_added_is_its_fault(world):
    with_tests(world, fine="true").script("coder", writes({"tests/new.sh": just_once(world)}))
    done = world.build(task("a"))
    assert "flaky with this change, and not without it: tests/new.sh" in done.tasks["a"]["reason"], done


def test_a_test_that_the_change_made_flaky_is_its_fault(world):
    done = with_tests(world, old=f"[ ! -e a.txt ] || {{ {every_other_time(world)}; }}").build(task("a"))
    assert "flaky with this change, and not without it: tests/old.sh" in done.tasks["a"]["reason"], done
