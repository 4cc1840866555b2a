"""Towpath alone, with large inputs."""

import os
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from graphs import chain, independent
from journals import lengthen
from measuring import new_world, row, source_files, time_build, time_command, timed

from support.world import awaits, eventually, result, task

IDLE_SECONDS = 10
XTERM = {"TERM": "xterm", "COLUMNS": "120"}


def cost_of_a_task(files, length):
    """A whole run of one task, and what each further task of a chain adds, with warm workspaces."""
    with new_world() as world:
        time_build(world.project(source_files(files)), chain(2).tasks())
        one = time_build(world, chain(1).tasks(), times=3)
        return one, (time_build(world, chain(1 + length).tasks()) - one) / length


def overhead():
    one, each = cost_of_a_task(20, 30)
    row(
        "20 files: a whole run of one task; each further task",
        f"{one:.2f} s; {each:.3f} s",
        "0.25 s",
        each <= 0.25,
    )


def status():
    with new_world() as world:
        time_build(world.project(), independent(32).tasks())
        commands = ([sys.executable, "-c", "pass"], [Path(sys.executable).with_name("towpath"), "status"])
        start = partial(subprocess.run, cwd=world.repo, env=world.env, check=True, capture_output=True)
        rounds = [[timed(partial(start, command))[0] for command in commands] for _ in range(21)]
    bare, ours = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
    row("`status` of 32 tasks", f"{ours:.0f} ms", f"3 x {bare:.0f} ms + 100 ms", ours < 3 * bare + 100)


def large():
    one, each = cost_of_a_task(50_000, 6)
    row("50,000 files: a whole run of one task", f"{one:.2f} s")
    row("50,000 files: each further task", f"{each:.2f} s", "under 1 s", each < 1)


def _crowded(size):
    """Seconds for each task, and the driver's peak memory in MB."""
    with new_world() as world:
        world.project(source_files(20), limits={"parallel": 64})
        plan = world.plan(*independent(size).tasks())
        with (world.root / "output").open("w") as output:
            driver = world.start("run", "--plan", plan, stdout=output, stderr=output)
            seconds, (_, status, usage) = timed(lambda: os.wait4(driver.pid, 0))
        assert status == 0, (world.root / "output").read_text()[-2000:]
    return seconds / size, usage.ru_maxrss * 1024 / 1e6


def many():
    (few, _), (each, megabytes) = _crowded(100), _crowded(1000)
    value = f"{each / few:.2f}x ({each:.3f} s against {few:.3f} s)"
    row("1,000 tasks on 64 lanes: time for a task, against 100 tasks", value, "1.5x", each <= 1.5 * few)
    row("1,000 tasks on 64 lanes: the driver's memory", f"{megabytes:.0f} MB", "200 MB", megabytes < 200)


def journal():
    for events in (10_000, 100_000):
        with new_world() as world:
            tasks = lengthen(world, events)
            for command in ("status", "why", "cost"):
                taken = 1000 * time_command(world, command, times=5)
                target = ("under 300 ms", taken < 300) if events == 100_000 else ()
                row(f"`{command}`, {events:,} events of {tasks:,} tasks", f"{taken:.0f} ms", *target)


def _cpu_seconds(pid):
    """Of a process and all that it has started, to the nanosecond."""
    threads = list(Path(f"/proc/{pid}/task").iterdir())
    own = sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
    return own + sum(
        _cpu_seconds(child) for each in threads for child in (each / "children").read_text().split()
    )


def _share(driver, seconds):
    before = _cpu_seconds(driver.pid)
    time.sleep(seconds)
    return (_cpu_seconds(driver.pid) - before) / seconds


def _idle_row(when, driver):
    eventually(lambda: _share(driver, 3) < 0.03)  # It has started.
    share = _share(driver, IDLE_SECONDS)
    row(f"CPU while {when}", f"{share:.2%} of a core", "under 1%", share < 0.01)


def _discard(screen):
    with suppress(OSError), os.fdopen(screen, "rb") as shown:
        shown.read()


def idle():
    with new_world() as world:
        world.project().script("coder", "sleep 600")
        driver = world.start("run", "--plan", world.plan(*independent(4).tasks()))
        eventually(lambda: len(world.turns) == 4)
        _idle_row("4 agents work", driver)
        driver.kill()
        driver.wait()
        screen, terminal = os.openpty()
        driver = world.start("resume", stderr=terminal, env=world.env | XTERM)
        eventually(lambda: b"coder" in os.read(screen, 65536))
        threading.Thread(target=_discard, args=[screen], daemon=True).start()
        _idle_row("4 agents work, in a terminal", driver)
        os.close(terminal)
    with new_world() as world:
        question = {"text": "Which?", "options": {"a": "This", "b": "That"}, "recommended": "a"}
        world.project().script("coder", result({"question": question}))
        driver = world.start("run", "--plan", world.plan(task("a")), "--wait")
        eventually(lambda: world.turns and world.events("DecisionOpened"))
        _idle_row("a decision waits", driver)


def killed():
    """Killed three times: with coders at work, with reviewers at work, and among the landings."""
    with new_world() as world:
        world.project().script("coder", awaits("code"), 'touch "$TOWPATH_TASK.txt"')
        world.script("reviewer", awaits("review"), result({"findings": []}))
        driver = world.start("run", "--plan", world.plan(*independent(8).tasks()), "--json")
        for turns, gate in ((4, "code"), (8, "review"), (13, "end")):
            eventually(lambda turns=turns: len(world.turns) >= turns)
            driver.kill()
            driver.communicate()
            world.release(gate)
            driver = world.start("resume", "--json")
        assert world.finish(driver).status == 0
        again = len(world.turns) - 16
    row("turns paid again after three of `kill -9`, of 16", again, "none", again == 0)
