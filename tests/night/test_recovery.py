import json
import subprocess
import sys
import time

import pytest

from support.long import only_long
from support.night import HANGS, REJECTS, WORK, at_first, code, fails, kill, leases, live, recorded
from support.world import eventually, result, task

FAILURES = {
    "crash": "exit 9",
    "server": fails("server"),
    "limit": fails("limit"),
    "overflow": fails("overflow"),
    "malformed": result({"summary": 7}) + "exit",
    "timeout": HANGS,
}


def with_spare(world, main=None, **tables):
    """A second agent, which a script knows by $SPARE."""
    agent = {"kind": "command", "command": ["/bin/sh", str(world.scripts / "agent")]}
    spare = agent | {"command": ["env", "SPARE=1", *agent["command"]]}
    return world.project(agents={"main": agent | (main or {}), "spare": spare}, **tables)


def test_each_kind_of_failure_is_retried_without_spending_an_attempt(world):
    world.project(limits={"turn_seconds": 3, "attempts": 1, "parallel": 6})
    for kind, lines in FAILURES.items():
        world.script(f"coder.{kind}", at_first(lines), WORK)

    done = world.build(*map(task, FAILURES))

    assert done.states == dict.fromkeys(FAILURES, "landed"), done
    assert all(world.turns.count(f"coder.{kind}.1") >= 2 for kind in FAILURES)
    assert "Your last result was refused" in world.prompt("coder.malformed.1", 2)


@only_long
def test_the_same_failure_is_not_met_a_third_time_and_a_changing_one_is_bounded_across_kills(world):
    world.project().script("coder.same", "exit 9")
    world.script("coder.varied", 'exit "$NTH"')
    driver = live(world, task("same"), task("varied"), task("sound"))
    eventually(lambda: world.turns.count("coder.varied.1") == 3)
    kill(world, driver)

    done = world.resume()

    assert done.states == {"same": "blocked", "varied": "blocked", "sound": "landed"}, done
    assert world.resume().status == 1
    assert (world.turns.count("coder.same.1"), world.turns.count("coder.varied.1")) == (2, 4)


def test_a_limit_parks_every_lane_of_that_agent_until_its_reset_even_across_a_kill(world):
    world.project().script("coder.a", fails("limit", detail="Weekly limit", resets_at=time.time() + 3600))
    driver = live(world, task("a", estimate=2), task("b"), flags=["--parallel", 1])
    eventually(lambda: recorded(world, "AgentParked"))
    kill(world, driver)

    driver = world.start("resume", "--parallel", 4)
    eventually(lambda: recorded(world, "RunResumed"))

    assert "Weekly limit" in world.towpath("why").out
    assert world.towpath("cancel").status == 0
    assert world.turns == ["coder.a.1"]


def test_a_limit_moves_the_work_to_the_fallback(world):
    with_spare(world, {"fallback": "spare"})
    world.script("coder", 'if [ -z "$SPARE" ]; then', fails("limit", resets_at=1e18), "fi", WORK)

    done = world.build(task("a"), task("b", needs=["a"]))

    assert done.status == 0, done
    assert [turn["agent"] for turn in world.events("TurnStarted")] == ["main", *["spare"] * 4]


def test_a_bad_login_stops_the_run_at_once_and_resume_goes_on(world):
    world.project().script("coder", at_first(fails("login", detail="401")), WORK)

    assert code(world.build(task("a"))) == (3, "login_refused")

    assert world.turns == ["coder.a.1"]
    assert world.resume().tasks["a"]["attempts"] == 1


def test_the_last_attempt_goes_to_the_stronger_agent(world):
    with_spare(world, roles={"default": "main", "last_attempt": "spare"})
    world.script("reviewer.a.1", REJECTS)
    world.script("reviewer.a.2", REJECTS)

    assert world.build(task("a")).status == 0

    coders = [turn["agent"] for turn in world.events("TurnStarted") if turn["role"] == "coder"]
    assert coders == ["main", "main", "spare"]


def test_an_error_of_our_own_blocks_one_task_and_keeps_its_workspace_for_a_retry(world):
    faulty = """
from towpath.cli import main
from towpath.runners.local import LocalRunner
sound = LocalRunner.turn
async def turn(self, job, *rest):
    output = await sound(self, job, *rest)
    return 1 / 0 if job.task == "a" else output
LocalRunner.turn = turn
main()
"""
    plan = world.project(limits={"parallel": 1}).plan(task("a", estimate=2), task("b"))
    command = [sys.executable, "-c", faulty, "run", "--plan", plan, "--json"]

    done = subprocess.run(command, cwd=world.repo, env=world.env, capture_output=True, timeout=120)

    a, b = json.loads(done.stdout)["tasks"]
    assert (done.returncode, a["state"], b["state"]) == (1, "blocked", "landed")
    assert "ZeroDivisionError" in a["reason"]
    world.towpath("retry", "a")
    assert world.resume().status == 0
    assert world.turns.count("coder.a.1") == 1
    assert leases(world) == []


@pytest.mark.parametrize("filled_by", ["coder", "reviewer"])
def test_a_full_disk_stops_the_run_cleanly_and_it_resumes(world, filled_by):
    """The state is on a small disk that only this test's processes can see."""
    world.state.mkdir()
    world.project(sandbox={"mode": "off"})
    fills = at_first(f"cat /dev/zero > {world.state}/ballast || exit 1")
    world.script(f"{filled_by}.b", fills, WORK if filled_by == "coder" else result({"findings": []}))
    plan, towpath = world.plan(task("a"), task("b", needs=["a"])), f"{sys.executable} -m towpath"
    script = f"""
        mount -t tmpfs -o size=32m small {world.state} || exit
        {towpath} run --plan {plan} --json; echo $?
        rm {world.state}/ballast
        {towpath} resume --json; echo $?
    """
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]

    done = subprocess.run(command, cwd=world.repo, env=world.env, capture_output=True, text=True, timeout=120)

    assert "Traceback" not in done.stderr, done.stderr
    stopped, first, resumed, second = map(json.loads, done.stdout.splitlines())
    assert (first, stopped["error"]["code"], second) == (3, "disk_full", 0), done
    assert [(each["state"], each["attempts"]) for each in resumed["tasks"]] == [("landed", 1)] * 2
    assert world.turns.count("coder.a.1") == 1
