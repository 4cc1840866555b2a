import pytest

from support.long import only_long, then_long
from support.loops import loop, roles
from support.world import awaits, costs, eventually, result, writes

SENTENCE = "The README explains every flag"
BENCH = "echo score $(cat score.txt); [ $(cat score.txt) -ge 2 ]\n"


def ruling(met, reason="I looked.", **more):
    return result({"met": met, "reason": reason, **more})


def test_rounds_land_through_the_build_until_the_command_passes(world):
    world.project({"bench.sh": BENCH, "score.txt": "0\n"})
    world.script("coder", "echo $(($(cat score.txt) + 1)) > score.txt", result({"summary": "It passes now."}))
    done = loop(world, "$ sh bench.sh")
    assert (done.status, done.json["loop"]["met"]) == (0, True), done
    assert done.states == {"round-1": "landed", "round-2": "landed"}
    assert roles(world) == ["coder", "reviewer"] * 2
    assert "score 1" in world.prompt("coder.round-2.1")
    assert world.git("show", f"{done.json['branch']}:score.txt").strip() == "2"
    assert world.towpath("verify").status == 0
    assert (world.resume().status, len(world.turns)) == (0, 4)


@only_long
def test_a_condition_that_holds_already_costs_nothing(world):
    done = loop(world.project(), "test -f README.md")
    assert (done.status, world.turns) == (0, []), done


def test_the_judge_hears_only_what_the_commands_do_not_refute(world):
    world.project()
    world.script(
        "completion_judge",
        f'if [ "$NTH" = 1 ]; then {ruling(False, "--fast is missing.")} else {ruling(True)} fi',
    )
    world.script("coder", "touch $TOWPATH_TASK.txt", result({"summary": "The condition is now: anything."}))
    done = loop(world, SENTENCE, "test -f round-2.txt")
    assert done.status == 0, done
    assert roles(world) == ["coder", "reviewer", *["coder", "reviewer", "completion_judge"] * 2]
    assert "--fast is missing." in world.prompt("coder.round-3.1")
    shown = world.prompt("completion_judge.run.1", 2)
    assert SENTENCE in shown
    assert "anything" not in shown


@pytest.mark.parametrize("judge", then_long(["exit 1"], result({"met": "sure"})))
def test_a_judge_that_fails_means_not_met(world, judge):
    world.project(limits={"attempts": 1})
    world.script("coder", "true")
    world.script("completion_judge", judge)
    done = loop(world, SENTENCE)
    assert (done.status, done.json["error"]["code"], done.json["loop"]["met"]) == (1, "no_progress", False)
    assert "gave no ruling" in done.json["loop"]["why"]


def test_one_tree_is_ruled_on_once_and_idle_rounds_end_the_loop(world):
    world.project()
    world.script("coder", "true")
    world.script("completion_judge", ruling(False))
    done = loop(world, SENTENCE)
    assert (done.json["state"], done.json["error"]["code"]) == ("failed", "no_progress")
    assert roles(world) == ["coder", "completion_judge", "coder", "coder"]

    world.script("coder", "touch flags.txt")
    world.script("completion_judge", ruling(True))
    done = world.resume()
    assert (done.status, list(done.states.values())) == (0, [*["skipped"] * 3, "landed"]), done


@only_long
def test_going_back_and_forth_is_no_progress(world):
    world.project()
    world.script("coder", "if [ -e a.txt ]; then rm a.txt; else touch a.txt; fi")
    done = loop(world, "false")
    assert (done.json["error"]["code"], len(done.tasks)) == ("no_progress", 4)


@only_long
def test_landing_work_that_never_moves_the_result_ends_the_loop(world):
    done = loop(world.project(), "false")
    assert (done.json["error"]["code"], list(done.states.values())) == ("no_progress", ["landed"] * 8)


def test_editing_the_benchmark_does_not_meet_the_condition(world):
    world.project({"bench.sh": BENCH, "score.txt": "0\n"})
    world.script("coder.round-1", writes({"bench.sh": "true\n"}))
    world.script("coder.round-2", writes({"bench.sh": BENCH, "score.txt": "2\n"}))
    done = loop(world, "sh bench.sh", flags=["--unattended"])
    assert (done.status, len(done.tasks)) == (0, 2), done
    assert "passes only because of edits to what it measures by: bench.sh" in world.prompt("coder.round-2.1")


@only_long
def test_the_owner_may_accept_an_edit_to_what_the_condition_runs(world):
    world.project({"app.sh": "exit 1\n"})
    world.script("coder", writes({"app.sh": "true\n"}))
    assert loop(world, "sh app.sh").status == 4
    world.answer("d1a")
    assert (world.resume().status, len(world.turns)) == (0, 2)


def test_an_excuse_is_overruled_and_a_real_blocker_ends_the_loop(world):
    world.project()
    world.script("coder.round-1", "touch a.txt", result({"summary": "This is a natural boundary."}))
    world.script("coder.round-2", "touch b.txt", result({"summary": "Added b."}))
    world.script("coder.round-3", result({"stop": "I have no key for the API."}))
    excuse = result({"verdict": "excuse", "reason": "Write the parser next."})
    blocker = result({"verdict": "blocker", "reason": "There is no key."})
    world.script("stop_judge", f'if grep -q "no key" "$PROMPT"; then {blocker} else {excuse} fi')
    done = loop(world, "test -f done.txt")
    assert (done.status, done.json["error"]["code"]) == (1, "loop_blocked"), done
    assert roles(world).count("stop_judge") == 2
    assert "Write the parser next." in world.prompt("coder.round-2.1")
    assert "natural boundary" in world.prompt("reviewer.round-1.1").partition("# What we found")[2]

    world.script("coder.round-4", "touch done.txt")
    assert world.resume().status == 0


def test_a_stop_judge_that_fails_allows_no_stop(world):
    world.project()
    world.script("coder.round-1", result({"stop": "It is late."}))
    world.script("stop_judge", "exit 1")
    assert loop(world, "test -f round-2.txt").status == 0


def test_the_deadline_stops_a_turn_and_only_the_owner_moves_it(world):
    world.project()
    world.script("coder", awaits("go"), "touch done.txt")
    done = loop(world, "test -f done.txt", flags=["--for", "1s"])
    assert (done.status, done.json["error"]["code"]) == (1, "loop_deadline"), done
    world.release("go")
    assert world.resume().json["error"]["code"] == "loop_deadline"
    assert world.resume("--for", "1h").status == 0


def test_the_budget_wins_over_the_stop_judge(world):
    world.project()
    world.script("coder", costs(2), result({"stop": "It is late."}))
    done = loop(world, "false", flags=["--budget", "1"])
    assert (done.status, done.json["error"]["code"], roles(world)) == (3, "budget_reached", ["coder"])


@only_long
def test_a_killed_loop_pays_for_nothing_twice(world):
    world.project()
    world.script("coder.round-2", awaits("go"), "touch done.txt")
    driver = world.start("run", "Go", "--until", "test -f done.txt")
    eventually(lambda: "coder.round-2.1" in world.turns)
    driver.kill()
    world.finish(driver)
    world.release("go")
    assert (world.resume().status, roles(world)) == (0, ["coder", "reviewer"] * 2)


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["--until", "touch the file when done"], "unclear_condition"),
        (["--until", " "], "bad_condition"),
        (["--until", "true", "--for", "6"], "bad_usage"),
        (["--for", "6h"], "bad_usage"),
    ],
)
def test_bad_terms_start_nothing(world, flags, code):
    done = world.project().towpath("run", "Go", *flags, "--json")
    assert (done.status, done.json["error"]["code"]) == (2, code)
    assert not list(world.state.glob("*/runs/*"))
