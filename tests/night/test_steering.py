import random

import pytest

from support.long import only_long
from support.night import (
    APPROVES,
    HANGS,
    LONG,
    REJECTS,
    WORK,
    asks,
    at_first,
    code,
    kill,
    leases,
    live,
    reached,
    recorded,
)
from support.world import awaits, eventually, result, task

BEGINS = 'touch "$SHARED/$TOWPATH_TASK.begun"\n'


def test_a_note_reaches_a_running_task_before_it_lands_and_spends_no_attempt(world):
    world.project().script("coder", BEGINS, awaits("go"), WORK)
    driver = live(world, task("a"))
    reached(world, "a.begun")

    world.towpath("tell", "a", "Use", "semicolons")
    world.release("go")

    assert world.finish(driver).states == {"a": "landed"}
    assert world.turns == ["coder.a.1", "coder.a.1", "reviewer.a.1"]
    assert "Use semicolons" in world.prompt("coder.a.1", 2)


def test_a_note_to_a_landed_task_adds_a_fix_even_after_the_run_is_done(world):
    branch = world.project().build(task("a")).json["branch"]
    first = world.git("rev-parse", branch)
    assert code(world.towpath("tell", "aa", "x", "--json")) == (2, "no_task")
    assert code(world.towpath("tell", "a", " ", "--json")) == (2, "bad_usage")
    assert code(world.towpath("skip", "a", "--json")) == (3, "already_landed")

    assert "towpath resume" in world.towpath("tell", "a", "Rename it").out

    assert world.resume().states == {"a": "landed", "a-fix1": "landed"}
    assert world.git("rev-parse", f"{branch}^") == first
    assert "Rename it" in world.prompt("coder.a-fix1.1")


@only_long
def test_why_explains_a_block_and_retry_clears_it_with_a_note(world):
    world.project(limits={"attempts": 1}).script("reviewer.a.1", REJECTS)
    run = world.build(task("a"), task("b", needs=["a"])).json["run"]
    before = recorded(world)

    assert f"towpath retry a --run {run}" in world.towpath("why").out
    assert "Off by one" in world.towpath("why", "a").out
    assert f"towpath why a --run {run}" in world.towpath("why", "b").out
    assert code(world.towpath("retry", "b", "--json")) == (3, "not_blocked")
    assert recorded(world) == before
    world.towpath("retry", "a", "--note", "Count from zero")

    assert world.resume().states == {"a": "landed", "b": "landed"}
    assert "Count from zero" in world.prompt("coder.a.2")
    assert "Nothing holds it." in world.towpath("why").out


def test_skip_stops_a_live_turn_keeps_its_work_and_drops_its_dependants(world):
    world.project().script("coder.a", WORK, BEGINS, HANGS)
    driver = live(world, task("a"), task("b", needs=["a"]), task("c"))
    reached(world, "a.begun")

    world.towpath("skip", "a")

    done = world.finish(driver)
    assert (done.status, done.states) == (0, {"a": "skipped", "b": "skipped", "c": "landed"}), done
    assert "a.txt" in world.files(done.tasks["a"]["work"])


def test_a_turn_skipped_while_no_driver_was_up_gives_back_its_lane_and_money(world):
    world.project(limits={"parallel": 1}).script("coder.a", BEGINS, HANGS)
    driver = live(world, task("a", estimate=2), task("b"))
    reached(world, "a.begun")
    kill(world, driver)

    world.towpath("skip", "a")

    assert world.resume().states == {"a": "skipped", "b": "landed"}
    assert leases(world) == []


def test_skip_withdraws_the_tasks_question(world):
    world.project().script("coder", asks("Indent with?"))
    world.build(task("a"))

    world.towpath("skip", "a")

    assert code(world.answer("d1a")) == (3, "decision_superseded")
    assert world.resume().status == 0


def test_undo_previews_then_takes_back_a_task_and_its_dependants(world):
    world.project().script("coder.c", awaits("go"), WORK)
    driver = live(world, task("a"), task("b", needs=["a"]), task("c"))
    eventually(lambda: recorded(world, "TaskLanded") == 2)
    world.release("go")
    branch = world.finish(driver).json["branch"]

    assert world.towpath("undo", "a", "--json").json["tasks"] == ["a", "b"]
    assert len(world.files(branch)) == 4
    world.towpath("undo", "a", "--yes")
    assert world.files(branch) == {"README.md", "c.txt"}
    world.towpath("skip", "b")

    done = world.resume()
    assert (done.status, done.states) == (0, {"a": "landed", "b": "skipped", "c": "landed"}), done
    assert world.git("show", f"{branch}:a.txt") == "a"
    assert (world.turns.count("coder.a.1"), world.turns.count("coder.c.1")) == (2, 1)
    assert world.towpath("verify").status == 0


def test_undo_on_a_live_run_stops_only_the_turns_that_it_takes_back(world):
    world.project().script("coder.b", at_first("touch stale.txt\n" + BEGINS + HANGS), WORK)
    world.script("coder.c", BEGINS, awaits("go"), WORK)
    driver = live(world, task("a"), task("b", needs=["a"]), task("c"))
    reached(world, "b.begun"), reached(world, "c.begun")

    assert world.towpath("undo", "a", "--yes").status == 0
    eventually(lambda: recorded(world, "TaskLanded") == 3)
    world.release("go")

    done = world.finish(driver)
    assert done.status == 0, done
    assert world.files(done.json["branch"]) == {"README.md", "a.txt", "b.txt", "c.txt"}
    assert world.turns.count("coder.c.1") == 1


def test_undo_refuses_work_that_was_pushed(world):
    branch = world.project().build(task("a")).json["branch"]
    world.git("init", "--bare", str(world.root / "remote"))
    world.git("remote", "add", "origin", str(world.root / "remote"))
    world.git("push", "origin", branch)

    assert code(world.towpath("undo", "--phase", "build", "--yes", "--json")) == (3, "already_published")
    assert "a.txt" in world.files(branch)


@only_long
def test_undoing_the_plan_plans_again_from_nothing(world):
    plans = (result({"task": [task(name) for name in names]}) for names in ("abc", "az"))
    world.project().script("planner", at_first(next(plans) + "exit"), next(plans))
    world.towpath("run", "Do it", "--unattended")

    world.towpath("undo", "--phase", "plan", "--yes")

    done = world.resume()
    assert (done.status, done.states) == (0, {"a": "landed", "z": "landed"}), done
    assert world.files(done.json["branch"]) == {"README.md", "a.txt", "z.txt"}
    assert done.json["decisions"][0]["superseded"]


def test_retry_asks_again_for_a_review_that_was_lost_but_not_for_the_code(world):
    world.project().script("reviewer", at_first("exit 9", 2), APPROVES)
    assert "review is incomplete" in world.build(task("a")).tasks["a"]["reason"]

    world.towpath("retry", "a")

    assert world.resume().status == 0
    assert world.turns == ["coder.a.1", *["reviewer.a.1"] * 3]


@pytest.mark.parametrize("seed", range(30 if LONG else 1))
def test_commands_at_random_moments_leave_the_branch_as_the_journal_says(world, seed):
    chance = random.Random(seed)
    world.project().script("coder", "sleep 0.3", 'echo "$NTH" >> "$TOWPATH_TASK.txt"')
    driver = live(world, task("a"), task("b", needs=["a"]), task("c"), task("d", needs=["c"]), task("e"))
    eventually(lambda: world.turns)
    for _ in range(4):
        commands = chance.choices([["undo", "--yes"], ["skip"], ["retry"], ["tell", "More"]], k=2)
        racers = [world.start(verb, chance.choice("abcde"), *rest, "--json") for verb, *rest in commands]
        for said in map(world.finish, racers):
            assert said.status == 0 or code(said)[1] in ("already_landed", "not_blocked"), said
        if driver.poll() is not None:
            assert world.finish(driver).status == 0
            driver = world.start("resume", "--json")
    assert world.finish(driver).status == 0

    done = world.resume()

    assert done.status == 0, done
    landed = {f"{name}.txt" for name, state in done.states.items() if state != "skipped"}
    assert world.files(done.json["branch"]) == {"README.md", *landed}
    assert leases(world) == []
