"""A check that costs money is quoted first, and paid for once."""

import json

import pytest

from support.long import only_long
from support.night import WORK, code, kill, live, reached
from support.programme import GOAL, milestone, program, roadmap
from support.world import awaits, costs, result, task, writes

GRADE = {
    "name": "grade",
    "model": "claude-sonnet-4-6",
    "calls": 10,
    "input_tokens": 10_000,
    "output_tokens": 1000,
}
"""At $3 and $15 a million tokens, this is $0.45."""


def listing(*steps):
    return json.dumps({"steps": steps or [GRADE]})


def project(world, *lines, steps=(), tables=None, **settings):
    """The check notes each start that has the key, as a bill would."""
    script = "\n".join((f"SHARED='{world.shared}'", 'echo "$EVAL_KEY$1" >> "$SHARED/bill"', *lines))
    check = {
        "command": "sh eval.sh",
        "adapter": "cat steps.json",
        "env": ["EVAL_KEY"],
        "inputs": ["cases/**"],
    }
    check = {name: value for name, value in (check | settings).items() if value}
    world.env["EVAL_KEY"] = "key"
    files = {"eval.sh": script, "steps.json": listing(*steps), "cases/1": "one\n"}
    return world.project(files, paid={"evals": check}, **tables or {})


def bill(world):
    path = world.shared / "bill"
    return path.read_text().split() if path.exists() else []


def question(done):
    assert done.status == 4, done
    return done.json["decisions"][-1]["question"]


def go_on(world, answer):
    assert world.answer(answer).status == 0
    return world.resume()


def test_it_is_quoted_before_the_plan_is_approved_and_paid_once_whatever_the_proof_runs(world):
    test = 'test -z "$EVAL_KEY"'
    project(world, "test -e b.txt", steps=[GRADE | {"trials": 4}], tables={"commands": {"test": test}})
    tasks = [task(name, verify=f"test -e {name}.txt", files=[f"{name}.txt"], review="none") for name in "ab"]
    world.script("planner", result({"task": tasks}))

    waiting = world.towpath("run", "Add two files", "--budget", 5, "--json")

    assert (waiting.status, bill(world)) == (4, []), waiting
    assert "paid check evals: up to $1.80" in waiting.json["decisions"][0]["document"]
    assert "The paid check evals is quoted at $1.80." in " ".join(waiting.json["notes"])
    assert world.towpath("cost", "--json").json["reserved_usd"] == 1.8
    assert world.events("TurnStarted")[0]["usd"] <= 3.2
    done = go_on(world, "d1a")
    assert (done.status, done.json["spent_usd"], bill(world)) == (0, 1.8, ["key"]), done
    assert (world.resume().status, world.towpath("verify", "--rerun").status, bill(world)) == (0, 0, ["key"])
    assert "paid:evals" in world.towpath("report").out
    assert world.towpath("cost", "--json").json["reserved_usd"] == 0


@only_long
def test_a_step_over_the_cap_needs_the_owner_and_a_quote_over_the_budget_stops_the_run_before_any_turn(world):
    project(world, costs(0.2), cap=1, steps=[GRADE, GRADE | {"name": "judge", "trials": 10}])

    asked = question(world.build(task("a"), flags=["--unattended", "--budget", 2]))

    assert ("judge ($4.50)" in asked, "grade" in asked, world.turns) == (True, False, [])
    assert world.answer("d1a", by="agent:x").status == 3
    stopped = go_on(world, "d1a")
    assert (*code(stopped), world.turns) == (3, "budget_reached", []), stopped
    assert "judge, at $4.50" in stopped.json["error"]["message"]
    done = world.towpath(*stopped.json["error"]["fix"].split()[1:], "--json")
    assert (done.status, done.json["spent_usd"], bill(world)) == (0, 0.2, ["key"]), done


@only_long
def test_each_milestone_is_quoted_on_its_own_code_before_its_plan_is_approved(world):
    settings = {"commands": {}, "plan_review": {"lanes": []}, "decisions": {"plan": "ask"}}
    program(project(world, tables=settings))
    world.script("roadmap", result(roadmap("book", milestone("list", covers=["list", "cancel"]))))
    dearer = writes({"steps.json": listing(GRADE | {"calls": 20})})
    world.script("coder", dearer, (world.scripts / "coder").read_text())

    first = world.towpath("run", GOAL, "--lane", "program", "--unattended", "--json").json["decisions"][-1]
    assert "paid check evals: up to $0.45" in first["document"]
    void = go_on(world, f"{first['id']}a")
    assert ("$0.45 is void, since this changed: steps.json" in question(void), bill(world)) == (True, [])
    second = go_on(world, f"{void.json['decisions'][-1]['id']}a").json["decisions"][-1]
    assert ("paid check evals: up to $0.90" in second["document"], bill(world)) == (True, ["key"])
    done = go_on(world, f"{second['id']}a")
    assert (done.status, done.json["spent_usd"], bill(world)) == (0, 1.8, ["key"] * 2), done
    assert (world.resume().status, world.towpath("cost", "--json").json["reserved_usd"]) == (0, 0)


@pytest.mark.parametrize(
    ("adapter", "error"),
    [
        (["echo", listing(GRADE | {"model": "nobodys-model"})], "unknown_model"),
        (["echo", listing(GRADE | {"calls": -1})], "adapter_failed"),
        ("cat steps.json; false", "adapter_failed"),
    ],
)
def test_what_cannot_be_priced_is_refused(world, adapter, error):
    refused = project(world, adapter=adapter).build(task("a"))
    assert (*code(refused), world.turns, bill(world)) == (3, error, [], []), refused


def test_a_changed_input_voids_the_quote(world):
    project(world).script("coder", writes({"cases/2": "two\n"}))

    asked = question(world.build(task("a", files=["cases/2"], review="none"), flags=["--unattended"]))

    assert ("The quote of $0.45 is void, since this changed: cases/2" in asked, bill(world)) == (True, [])
    assert (go_on(world, "d1b").json["spent_usd"], bill(world)) == (0, [])


@only_long
def test_with_no_adapter_it_waits_and_the_sample_runs_only_when_chosen(world):
    project(world, f'[ -z "$1" ] || {costs(0.02)}', adapter=None, sample="sh eval.sh 2")

    assert "no adapter" in question(world.build(task("a"), flags=["--unattended"]))
    assert (world.resume().status, bill(world)) == (4, [])
    assert "sample passed, at a cost of $0.02" in question(go_on(world, "d1c"))
    done = go_on(world, "d2a")
    assert (done.status, bill(world)) == (0, ["key2", "key"]), done
    assert world.towpath("cost", "--json").json["by_role"]["paid"]["unpriced"] == 1


@pytest.mark.parametrize("power_cut", [False, True])
def test_a_crash_never_pays_twice(world, power_cut):
    project(world, 'touch "$SHARED/begun"', awaits("go"))
    driver = live(world, task("a", review="none"))
    reached(world, "begun")
    kill(world, driver, power_cut=power_cut)
    world.release("go")

    done = world.resume("--unattended")

    assert (done.json["spent_usd"], bill(world)) == (0.45, ["key"]), done
    if power_cut:
        assert "is incomplete" in question(done)
        done = go_on(world, "d1a")
        assert (done.json["spent_usd"], bill(world)) == (0.9, ["key", "key"])
    assert done.status == 0


@pytest.mark.parametrize(
    ("script", "why"), [("exit 7", "exit status 7"), (costs(2) + "sleep 600", "spent $2.00")]
)
@only_long
def test_a_failure_or_an_overrun_fails_the_run_and_is_not_tried_again_unasked(world, script, why):
    failed = project(world, script).build(task("a", review="none"))

    assert (code(failed), why in failed.json["error"]["message"]) == ((1, "paid_check_fails"), True), failed
    assert why in question(world.resume("--unattended"))
    done = go_on(world, "d1b")
    assert (done.status, bill(world), "has not passed" in done.json["notes"][-1]) == (0, ["key"], True)


def test_no_free_check_may_start_it_or_have_its_key(world):
    project(world).script("coder", WORK)
    blocked = world.build(task("a", verify="true && sh  eval.sh"))
    assert "would start the paid check evals" in blocked.out
    assert not (world.shared / "bill").exists()

    paid = {"evals": {"command": "sh eval.sh", "env": ["EVAL_KEY"]}}
    for tables in ({"commands": {"test": "sh eval.sh; true"}}, {"workspace": {"env": ["EVAL_KEY"]}}):
        assert code(world.configure(paid=paid, **tables).build(task("a"))) == (2, "bad_config")
