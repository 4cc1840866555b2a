import shlex

from support.night import APPROVES, WORK, at_first, code, kill, live, reached, recorded
from support.world import awaits, costs, eventually, task


def test_estimates_weight_the_slices_and_what_is_left_returns_to_the_pool(world):
    world.project(limits={"usd": 8, "parallel": 2}).script("coder", awaits("go"), costs(1), WORK)
    driver = live(
        world, task("big", estimate=3), task("small"), task("last", needs=["big", "small"], estimate=0.5)
    )
    eventually(lambda: len(world.turns) == 2)
    world.release("go")

    assert world.finish(driver).json["spent_usd"] == 3
    slices = {turn["task"]: turn["usd"] for turn in world.events("TurnStarted") if turn["role"] == "coder"}
    assert slices == {"big": 5.7, "small": 1.9, "last": 5.7}


def test_a_turn_that_outgrows_its_slice_takes_another_without_stopping(world):
    world.project(limits={"usd": 10}).script("coder.a", costs(2), awaits("go"), WORK)
    driver = live(world, task("a"), task("b", needs=["a"], estimate=9))
    eventually(lambda: recorded(world, "TurnExtended"))
    world.release("go")

    assert world.finish(driver).status == 0
    assert world.turns.count("coder.a.1") == 1


def test_a_turn_that_ran_out_of_its_slice_gets_at_least_twice_what_it_spent(world):
    world.project(limits={"usd": 100, "parallel": 2}).script("coder.big", awaits("go"), WORK)
    world.script("coder.small", at_first(costs(7) + "sleep 600"), WORK)
    tasks = (
        task("small"),
        task("big", estimate=99, review="none"),
        task("later", needs=["small"], estimate=99),
    )
    driver = live(world, *tasks)
    eventually(lambda: recorded(world, "TurnEnded"))
    world.release("go")

    assert world.finish(driver).status == 0
    first, second, _ = (turn["usd"] for turn in world.events("TurnStarted") if turn["task"] == "small")
    assert (first, min(second, 14)) == (0.95, 14)


def test_the_ceiling_stops_a_streaming_turn_on_the_record_and_a_larger_budget_goes_on(world):
    world.project().script("coder", "if [ ! -e a.txt ]; then", WORK, costs(3), "sleep 600; fi")

    stopped = world.build(task("a"), flags=["--budget", 2])

    assert (*code(stopped), stopped.json["state"]) == (3, "budget_reached", "waiting"), stopped
    assert stopped.json["error"]["fix"] in world.towpath("why").out
    assert world.towpath("status", "--json").json["state"] == "waiting"
    assert (world.resume().status, len(world.turns)) == (3, 1)
    done = world.towpath(*shlex.split(stopped.json["error"]["fix"])[1:], "--json")
    assert (done.status, done.json["spent_usd"], done.tasks["a"]["attempts"]) == (0, 3, 1), done


def test_parallel_lanes_pass_the_ceiling_by_at_most_one_report_each(world):
    world.project().script("coder", costs(4), "sleep 600")

    done = world.build(*map(task, "abcdef"), flags=["--budget", 10, "--parallel", 3])

    assert code(done) == (3, "budget_reached")
    assert (done.json["spent_usd"], len(world.turns)) == (12, 3)


def test_no_turn_starts_that_what_is_left_could_not_pay_for(world):
    world.project().script("coder", costs(1), WORK)

    done = world.build(*map(task, "abcdef"), flags=["--budget", 3.5, "--parallel", 2])

    assert (*code(done), done.json["spent_usd"]) == (3, "budget_reached", 3)
    assert list(done.states.values()).count("landed") == 3


def test_an_adopted_turn_is_held_to_a_lowered_ceiling(world):
    world.project().script("coder", costs(5), 'touch "$SHARED/begun"', "sleep 600")
    driver = live(world, task("a"))
    reached(world, "begun")
    kill(world, driver)

    assert code(world.resume("--budget", 4)) == (3, "budget_reached")


def test_the_token_ceiling_counts_all_lanes_together_and_unpriced_is_never_zero(world):
    world.project(limits={"tokens": 1000}).script("coder", costs(None, input=400), "sleep 600")

    done = world.build(*map(task, "abc"))

    assert (*code(done), done.json["state"]) == (3, "token_ceiling", "waiting"), done
    total = world.towpath("cost", "--json").json["total"]
    assert (total["usd"], total["unpriced"], total["input"]) == (None, 3, 1200)
    for command in ("cost", "status", "log", "runs"):
        shown = world.towpath(command).out
        assert "unpriced" in shown
        assert "$0" not in shown


def test_cost_breaks_the_spend_down_with_the_caches_share(world):
    world.project().script("coder", costs(1.5, input=10, output=7, cache_write=10, cache_read=80), WORK)
    world.script("reviewer.a", costs(0.25), APPROVES)
    world.build(task("a"), task("b"))

    cost = world.towpath("cost", "--json").json

    assert {name: each["usd"] for name, each in cost["by_task"].items()} == {"a": 1.75, "b": 1.5}
    assert {name: each["usd"] for name, each in cost["by_role"].items()} == {"coder": 3, "reviewer": 0.25}
    assert cost["by_phase"] == {"build": cost["total"]}
    assert list(cost["by_model"].values()) == [cost["total"]]
    rows = [line.split() for line in world.towpath("cost").out.splitlines()]
    assert ["total", "4", "$3.25", "+", "1", "unpriced", "20", "14", "20", "160", "80%"] in rows
