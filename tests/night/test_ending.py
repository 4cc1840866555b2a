import os
import pty
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from support.long import only_long
from support.night import HANGS, WORK, at_first, code, jobs, kill, leases, live, reached, recorded
from support.world import awaits, eventually, task

STALLS = at_first('touch early.txt "$SHARED/begun"\n' + HANGS) + WORK


def test_ctrl_c_stops_the_children_keeps_their_work_and_exits_130(world):
    world.project().script("coder", STALLS)
    driver = world.start("run", "--plan", world.plan(task("a")), "--json", start_new_session=True)
    reached(world, "begun")

    os.killpg(driver.pid, signal.SIGINT)

    stopped = world.finish(driver)
    assert (stopped.status, stopped.json["state"], stopped.states) == (130, "interrupted", {"a": "pending"})
    assert "early.txt" in world.files(stopped.tasks["a"]["work"])
    eventually(lambda: not jobs(world))
    done = world.resume()
    assert world.files(done.json["branch"]) == {"README.md", "a.txt", "early.txt"}
    assert done.tasks["a"]["attempts"] == 1


@only_long
def test_ctrl_c_at_every_step_blames_no_task(world):
    world.project(commands={"test": "sleep 0.05", "lint": "true"})
    driver, interruptions = live(world, task("a"), task("b", needs=["a"]), task("c")), 0
    while True:
        mark = recorded(world) + 6
        eventually(lambda: recorded(world) >= mark or driver.poll() is not None)  # noqa: B023
        driver.send_signal(signal.SIGINT)
        driver.send_signal(signal.SIGINT)
        done = world.finish(driver)
        if '"state": "done"' in done.out:
            break
        assert done.status in (130, -signal.SIGINT), done
        assert leases(world) == []
        interruptions += 1
        driver = world.start("resume", "--json")
        if interruptions == 8:
            done = world.finish(driver)
            break

    assert interruptions > 0
    assert [(each["state"], each["attempts"]) for each in done.json["tasks"]] == [("landed", 1)] * 3


def test_a_live_turn_is_adopted_and_a_second_resume_is_refused(world):
    world.project().script("coder", 'touch "$SHARED/begun"', awaits("go"), WORK)
    driver = live(world, task("a"))
    reached(world, "begun")
    kill(world, driver)
    assert world.towpath("status", "--json").json["state"] == "interrupted"

    rivals = [world.start("resume", "--json") for _ in range(2)]
    loser = eventually(lambda: next((rival for rival in rivals if rival.poll() is not None), None))
    rivals.remove(loser)
    world.release("go")

    assert code(world.finish(loser)) == (3, "run_busy")
    assert world.finish(rivals[0]).status == 0
    assert world.turns == ["coder.a.1", "reviewer.a.1"]


@pytest.mark.parametrize("driver_is_dead", [False, True])
@only_long
def test_cancel_stops_the_children_keeps_their_work_and_deletes_an_empty_branch(world, driver_is_dead):
    world.project().script("coder", STALLS)
    driver = live(world, task("a"))
    reached(world, "begun")
    if driver_is_dead:
        kill(world, driver)

    cancelled = world.towpath("cancel", "--json")

    assert (cancelled.status, cancelled.json["state"]) == (0, "cancelled"), cancelled
    assert "early.txt" in world.files(cancelled.tasks["a"]["work"])
    assert world.git("branch", "--list", "towpath/*") == ""
    eventually(lambda: not jobs(world))
    assert leases(world) == []
    assert code(world.resume()) == (3, "run_cancelled")
    assert "towpath retry" not in world.towpath("why", "a").out
    assert world.build(task("a")).status == 0
    assert [run["state"] for run in world.towpath("runs", "--json").json["runs"]] == ["done", "cancelled"]


def test_cancel_keeps_a_branch_that_holds_work(world):
    world.project().script("coder.b", STALLS)
    live(world, task("a"), task("b", needs=["a"]))
    reached(world, "begun")

    assert "a.txt" in world.files(world.towpath("cancel", "--json").json["branch"])


def test_a_detached_run_outlives_its_terminal_and_log_follows_it_to_its_transcripts(world):
    world.project().script("coder", "echo thinking aloud", awaits("go"), WORK)
    ours, terminal = pty.openpty()
    start = f"exec 0<>{os.ttyname(terminal)} 1>&0 2>&0; {sys.executable} -m towpath run --plan $0 --detach"
    shell = subprocess.Popen(
        ["sh", "-c", f"{start}; touch {world.shared}/returned; read line", world.plan(task("a"))],
        cwd=world.repo,
        env=world.env,
        start_new_session=True,
    )
    reached(world, "returned")
    os.killpg(shell.pid, signal.SIGHUP)
    os.close(ours), os.close(terminal), shell.wait()

    follower = world.start("log", "--follow")
    assert "starts from main" in follower.stdout.readline()
    world.release("go")

    story = world.finish(follower).out
    assert "a: landed as" in story
    assert "is done: 1 of 1 task landed" in story
    transcript = re.search(r"coder ended.*\n +transcript: (.*)", world.towpath("log").out)[1]
    assert Path(transcript).read_text() == "thinking aloud\n"


def test_a_journal_of_a_later_format_is_refused_untouched_and_blocks_no_other_run(world):
    world.project().build(task("a"))
    (path,) = world.state.glob("*/runs/*/journal.db")
    with closing(sqlite3.connect(path)) as journal:
        journal.execute("pragma user_version = 99")
    before = path.read_bytes()

    assert code(world.resume()) == code(world.towpath("status", "--json")) == (3, "journal_too_new")
    assert world.build(task("b")).status == 0
    assert [run["state"] for run in world.towpath("runs", "--json").json["runs"]] == ["done", "unreadable"]
    assert path.read_bytes() == before
