"""A long journal, made by repeating what a real run recorded of one task."""

import hashlib
import re
import sqlite3
from contextlib import closing

import msgspec

from support.world import costs, result, task

NAME = "original"


def lengthen(world, events):
    """Leaves a finished run of about so many events, and gives the number of its tasks."""
    world.project().script("coder", "touch work.txt", costs(0.001, input=900, output=100))
    world.script("reviewer", result({"findings": []}), costs(0.001, input=900, output=100))
    assert world.build(task(NAME)).status == 0
    (path,) = world.state.glob("*/runs/*/journal.db")
    with closing(sqlite3.connect(path)) as journal, journal:
        rows = journal.execute("select at, data from events").fetchall()
        real = [msgspec.msgpack.decode(data) for _, data in rows]
        kinds = [event["type"] for event in real]
        first, last = kinds.index("AttemptStarted"), kinds.index("TaskLanded") + 1
        numbers = range(events // (last - first))
        for plan in (real[0]["plan"], real[kinds.index("PlanAdopted")]):
            (key,) = plan.keys() & {"task", "tasks"}
            plan[key] = [_copy(plan[key][0], number) for number in numbers]
        copies = [_copy(event, number) for number in numbers for event in real[first:last]]
        journal.execute("delete from events")
        journal.executemany(
            "insert into events (at, data) values (?, ?)",
            ((rows[0][0], msgspec.msgpack.encode(each)) for each in (*real[:first], *copies, *real[last:])),
        )
    return len(numbers)


def _copy(value, number):
    """With a name and receipts of its own. The first copy keeps the real receipts."""
    if isinstance(value, dict):
        return {key: _copy(each, number) for key, each in value.items()}
    if isinstance(value, list):
        return [_copy(each, number) for each in value]
    if not isinstance(value, str):
        return value
    if number and re.fullmatch("[0-9a-f]{16}", value):
        return hashlib.sha256(f"{value}{number}".encode()).hexdigest()[:16]
    return value.replace(NAME, f"t{number}")
