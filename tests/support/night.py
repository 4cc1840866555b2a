"""Questions, failures and kills, for the tests of a run that nobody watches."""

import json
import os
import shlex
import signal
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from support.world import eventually, result

LONG = bool(os.environ.get("TOWPATH_LONG"))
WORK = 'echo "$TOWPATH_TASK" > "$TOWPATH_TASK.txt"\n'
APPROVES = result({"findings": []})
REJECTS = result({"findings": [{"kind": "correctness", "title": "Off by one"}]})
HANGS = "sleep 600\n"


def asks(text, **fields):
    """A coder that asks until its prompt holds the question, and then works."""
    question = {"text": text, "options": {"a": "Tabs", "b": "Spaces"}, "recommended": "a", **fields}
    return (
        f'if ! grep -qF {shlex.quote(text)} "$PROMPT"; then\n{result({"question": question})}exit\nfi\n{WORK}'
    )


def fails(kind, **fields):
    return f'printf %s {shlex.quote(json.dumps({"kind": kind, **fields}))} > "$TOWPATH_FAILURE"; exit 1\n'


def at_first(lines, times=1):
    return f'if [ "$NTH" -le {times} ]; then\n{lines}\nfi\n'


def live(world, *tasks, flags=()):
    return world.start("run", "--plan", world.plan(*tasks), "--json", *flags)


def reached(world, mark):
    """Wait until a script has touched this in $SHARED."""
    eventually((world.shared / mark).exists)


def recorded(world, kind=""):
    """How many events there are, or how many of one kind, without the cost of starting the command."""
    for path in world.state.glob("*/runs/*/journal.db"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as journal:
            rows = journal.execute("select data from events").fetchall()
            return sum(kind.encode() in data[:32] for (data,) in rows)
    return 0


def code(done):
    return done.status, done.json["error"]["code"]


def leases(world):
    tables = (json.loads(path.read_text()) for path in world.state.glob("*/w/leases.json"))
    return [slot["holder"] for table in tables for slot in table.get("slots", ()) if slot.get("holder")]


def jobs(world, *ancestors):
    """The processes that work in this world's state directory, with these, and all their descendants."""
    found, parents = set(ancestors), {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parents[int(entry.name)] = int((entry / "stat").read_text().rpartition(")")[2].split()[1])
            if (entry / "cwd").readlink().is_relative_to(world.state):
                found.add(int(entry.name))
    while children := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= children
    return found


def kill(world, driver, *, power_cut=False):
    """In a power cut all stand still before any dies, so that none sees another's end."""
    frozen = set()
    while power_cut and (moving := jobs(world, driver.pid) - frozen):
        send(moving, signal.SIGSTOP)
        frozen |= moving
    send(frozen | {driver.pid}, signal.SIGKILL)
    driver.communicate()


def drive_through_kills(world, arguments, chance, *, events, power_cut):
    """Kill it at three random instants, spread over about so many events. Gives the end, and the kills."""
    driver, kills = world.start(*arguments, "--json"), 0
    for mark in sorted(chance.sample(range(2, events), 3)):
        eventually(lambda: recorded(world) >= mark or driver.poll() is not None, 240)  # noqa: B023
        time.sleep(chance.uniform(0, chance.choice([0.03, 0.3])))
        if driver.poll() is not None:
            break
        kill(world, driver, power_cut=power_cut)
        driver, kills = world.start("resume", "--json"), kills + 1
    return world.finish(driver), kills


def send(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)
