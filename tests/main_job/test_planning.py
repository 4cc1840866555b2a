import pytest

from support.repos import make_repo, write
from support.world import result, task, writes

THREE = {"task": [task("a"), task("b"), task("c")]}
SUITE = "python3 -m unittest discover -v"
TEST = "import calc, unittest\nclass T(unittest.TestCase):\n    def test_one(self): assert calc.ONE\n"


def planner_turns(world):
    return sum(turn.startswith("planner") for turn in world.turns)


def test_a_document_takes_one_planner_turn_and_a_small_plan_no_approval(world):
    world.project()
    write(world.root, {"prd.md": "\ufeff# Café export\r\n\r\nRows become {{ CSV }}.\r\n"})
    reads = ('grep -q \'"needs"\' "$TOWPATH_SCHEMA"', "test -f README.md", "if touch mine; then exit 1; fi")
    world.script("planner", *reads, result({"task": [task("a"), task("b")]}))

    done = world.towpath("run", "--from", world.root / "prd.md", "--json")

    assert (done.status, done.json["decisions"], planner_turns(world)) == (0, [], 1), done
    assert done.states == {"a": "landed", "b": "landed"}
    assert "# Café export\n\nRows become {{ CSV }}." in world.prompt("planner.run.1")


def test_a_faulty_result_gets_one_corrective_turn(world):
    world.project()
    cycle, good = {"task": [task("a", needs=["a"])]}, {"task": [task("a")]}
    misspelt = {"task": [task("a", need=[])]}
    cases = (f"{nth}) {result(plan)};;" for nth, plan in enumerate((cycle, misspelt, good), 1))
    world.script("planner", "case $NTH in", *cases, "esac")

    held = world.towpath("run", "Add a", "--unattended", "--json")

    assert (held.status, len(world.turns)) == (4, 2), held
    assert "cycle" in world.prompt("planner.run.1", 2)
    assert "Did you mean 'needs'?" in held.json["decisions"][0]["document"]
    world.answer("d1a")
    assert world.resume().states == {"a": "landed"}


@pytest.mark.parametrize(
    ("tasks", "named"),
    [
        ([task("a", needs=["b"]), task("b", needs=["a"])], "a -> b -> a"),
        ([task("writer"), task("b", needs=["writter"])], "Did you mean 'writer'?"),
        ([task("a"), task("a")], 'duplicate task id, "a"'),
        ([task("../a")], "'../a'"),
        ([task("a", verfy="true")], "Did you mean 'verify'?"),
    ],
)
def test_a_faulty_plan_file_is_refused_before_anything_starts(world, tasks, named):
    done = world.project().build(*tasks)

    assert (done.status, done.json["error"]["code"]) == (2, "bad_plan")
    assert named in done.err
    assert not world.state.exists()


def test_a_larger_plan_waits_for_approval_and_a_note_has_it_planned_again(world):
    world.project()
    world.script("planner", result(THREE))

    waiting = world.towpath("run", "Add three things")

    assert (waiting.status, world.turns) == (4, ["planner.run.1"]), waiting
    assert "will wait for your approval" in waiting.err
    assert all(text in waiting.out for text in ("Build c.", "towpath answer d1a"))

    world.answer("d1b", "--note", "Use tabs")
    assert world.resume().status == 4
    assert "Use tabs" in world.prompt("planner.run.1", 2)
    world.answer("d2a")
    assert (world.resume().states, planner_turns(world)) == (dict.fromkeys("abc", "landed"), 2)


def test_unattended_takes_the_recommendation(world):
    world.project()
    world.script("planner", result(THREE))

    done = world.towpath("run", "Add three things", "--unattended", "--json")

    assert done.states == dict.fromkeys("abc", "landed"), done
    assert [(each["answer"], each["answered_by"]) for each in done.json["decisions"]] == [
        ("a", "agent-default")
    ]


def test_in_an_empty_folder_the_first_task_proves_the_plans_commands_and_they_carry_on(world):
    world.repo.mkdir()
    world.configure(commands={})
    world.script("planner", result({"commands": {"test": "sh check.sh"}, "task": [task("a")]}))
    world.script("coder.a.2", writes({"check.sh": "test ! -e b.txt\n"}))

    first = world.towpath("run", "Start a project", "--json")

    assert (first.status, first.tasks["a"]["attempts"]) == (0, 2), first
    assert "uncommitted" not in first.err
    assert "no test command" not in first.err

    world.configure(commands={}, limits={"attempts": 1})
    second = world.build(task("b"), flags=["--on", first.json["run"]])

    assert "test exited with 1" in second.tasks["b"]["reason"], second
    world.git("merge", first.json["branch"])
    assert (world.repo / "check.sh").exists()


def test_with_no_commit_and_no_tests_it_says_so_and_the_first_tests_become_checks(world):
    make_repo(world.repo, {})
    write(world.repo, {"draft.py": ""})
    world.configure(commands={}, limits={"attempts": 1})
    world.script("coder.a", writes({"calc.py": "ONE = 1\n", "test_calc.py": TEST}))
    world.script("coder.b", writes({"calc.py": "ONE = 0\n"}))

    done = world.build(task("a"), task("b", needs=["a"]))

    assert done.states == {"a": "landed", "b": "blocked"}, done
    assert "no commit yet" in done.err
    assert "no test command" in done.err
    assert world.git("status", "--porcelain", "--branch").startswith("## No commits yet")


def test_a_folder_of_other_files_is_not_made_a_repository(world):
    write(world.repo, {"photo.jpg": ""})

    done = world.towpath("run", "Add a", "--json")

    assert (done.status, done.json["error"]["code"]) == (2, "not_a_repository")
    assert not (world.repo / ".git").exists()


def test_commands_are_those_of_the_base_whatever_is_checked_out(world):
    world.project({"calc.py": "ONE = 1\n", "test_calc.py": TEST}, commands={})
    write(world.repo, {"package.json": '{"scripts": {"test": "jest"}}'})

    done = world.towpath("run", "--plan", world.plan(task("a"), commands={"test": "false"}), "--json")

    assert done.status == 0, done
    assert f"Found the test command: {SUITE}\n" in done.err
    assert "The plan's commands are not used" in done.err
