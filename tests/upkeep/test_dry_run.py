import pytest

from support.world import costs, result, task


def dry_run(world, *tasks, flags=()):
    done = world.build(*tasks, flags=["--dry-run", *flags])
    assert done.status == 0, done
    return done.json


def test_it_simulates_the_schedule_and_leaves_no_trace(world):
    world.project(commands={"test": f"touch {world.shared}/checked"})
    tasks = [
        task("lone", files=["src/x.py"]),
        task("root", files=["src/**"], estimate=2),
        task("left", needs=["root"], estimate=0.5),
        task("other"),
        task("last"),
    ]

    forecast = dry_run(world, *tasks, flags=["--parallel", 2])
    words = world.towpath("run", "--plan", world.plan(*tasks), "--dry-run").out

    assert [tuple(slot.values()) for slot in forecast["simulated_schedule"]] == [
        ("root", 1, 0, 2),
        ("other", 2, 0, 1),
        ("last", 2, 1, 2),
        ("lone", 1, 2, 3),
        ("left", 2, 2, 2.5),
    ]
    assert set(forecast["estimate"].values()) == {None}
    assert "A simulation" in words and "No estimate" in words
    assert not world.state.exists() and not any(world.shared.iterdir())
    assert world.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_history_is_weighted_by_effort(world):
    world.project().script("coder.a", costs(1), "touch a.txt")
    world.script("coder.b", costs(5), "touch b.txt")
    world.script("reviewer", costs(1), result({"findings": []}))
    world.build(task("a"), task("b", estimate=2), task("unpriced"))
    tasks = task("c", estimate=6), task("d", estimate=6)

    wide, narrow = (dry_run(world, *tasks, flags=["--parallel", n])["estimate"] for n in (2, 1))
    words = world.towpath("run", "--plan", world.plan(*tasks), "--dry-run").out

    assert wide["usd"] == narrow["usd"] == {"expected": 32, "low": 24, "high": 36, "samples": 2}
    assert narrow["seconds"]["expected"] == pytest.approx(2 * wide["seconds"]["expected"], abs=1e-4)
    assert "$32.00" in words and "over the ceiling" in words
    assert len(world.towpath("runs", "--json").json["runs"]) == 1


def test_unpriced_history_gives_a_time_and_no_cost(world):
    world.project().build(task("a"))

    words = world.towpath("run", "--plan", world.plan(task("b")), "--dry-run").out

    assert "No estimate of cost" in words and "Estimated time" in words and "$0" not in words


def test_a_goal_gets_what_is_known_without_the_planner(world):
    world.project().script("planner", costs(0.5), result({"task": [task("a", review="full")]}))
    world.script("coder", costs(2), "touch a.txt")
    world.script("reviewer", costs(1), result({"findings": []}))
    assert world.towpath("run", "Add a").status == 0
    turns = world.turns

    words = world.towpath("run", "Add b", "--dry-run").out

    assert "no schedule" in words and "typical task: $3.00" in words and "about $0.50 a run" in words
    assert world.turns == turns


def test_it_refuses_what_a_run_would(world):
    assert (
        world.project().build(task("a", needs=["a"]), flags=["--dry-run"]).json["error"]["code"] == "bad_plan"
    )
    world.configure(agents={"main": {"kind": "command", "command": ["no-such-agent"]}})
    assert world.build(task("a"), flags=["--dry-run"]).json["error"]["code"] == "agent_missing"
