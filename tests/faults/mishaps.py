"""What can befall a run. Each is given a trial whose driver stands still, and notes what harm it may do.

`cut` means that a turn in flight may be cut short, `work` that a finished one may have lost its files, and
`record` that events are gone.
"""

import errno
import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing, suppress

from faults.forked import SKEW, dials
from support import night


def kill(trial):
    _run_on_for_a_moment(trial)
    trial.driver.send(signal.SIGKILL)


def power_cut(trial):
    trial.harm.add("cut")
    _run_on_for_a_moment(trial)
    night.kill(trial.world, trial.driver, power_cut=True)


def interrupt(trial):
    trial.harm.add("cut")
    trial.driver.send(trial.chance.choice([signal.SIGINT, signal.SIGTERM, signal.SIGHUP]))


def full_disk(trial):
    trial.harm.add("cut")
    trial.excuses |= {"disk_full"}
    ballast = trial.world.disk / "ballast"
    with ballast.open("ab") as file:
        size = shutil.disk_usage(ballast).free - trial.chance.choice([0, 0, 4096, 16384, 1 << 16, 1 << 20])
        try:
            os.posix_fallocate(file.fileno(), 0, max(1, size))
        except OSError as error:
            assert error.errno == errno.ENOSPC
    trial.until_it_stops.callback(ballast.unlink, missing_ok=True)


def clock_jump(trial):
    trial.excuses.add("loop_deadline")
    dials[SKEW] += trial.chance.choice([-1, 1]) * trial.chance.choice([5, 3600, 86_400, 400 * 86_400])


def locked_journal(trial):
    if path := _a_journal(trial):
        trial.harm.add("cut")
        trial.excuses |= {"journal_unusable"}
        journal = trial.until_it_stops.enter_context(closing(sqlite3.connect(path, timeout=0)))
        with suppress(sqlite3.DatabaseError):  # The driver has it.
            journal.execute("begin immediate")


def truncated_journal(trial):
    """Losing the end of the log is what a real power cut does. Losing the end of the file ruins it."""
    power_cut(trial)
    if path := _a_journal(trial):
        trial.harm.add("record")
        trial.excuses |= {"branch_rewritten"}
        log = path.with_name("journal.db-wal")
        if trial.chance.random() < 0.25 or not log.exists():
            trial.excuses.add("journal_unusable")
            with closing(sqlite3.connect(path)) as journal, suppress(sqlite3.DatabaseError):
                journal.execute("pragma wal_checkpoint(truncate)")
            os.truncate(path, trial.chance.randint(0, path.stat().st_size))
        else:
            os.truncate(log, max(0, log.stat().st_size - int(trial.chance.expovariate(1 / 30_000))))
        path.with_name("journal.db-shm").unlink(missing_ok=True)


def deleted_workspace(trial):
    """Only once, since the same failure twice over blocks a task."""
    if "work" not in trial.harm and (places := sorted(trial.world.state.glob("*/w/[0-9]*"))):
        trial.harm |= {"cut", "work"}
        place = trial.chance.choice(places)
        shutil.rmtree(trial.chance.choice([place, place, place.parent]), ignore_errors=True)


def moved_branch(trial):
    """The owner commits to it, winds it back, deletes it or puts other history there."""
    world = trial.world
    listed = world.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads/towpath")
    if not listed or trial.owners or (world.disk / "ballast").exists():
        return
    ref, tip = listed.split()[:2]
    way = trial.chance.choice(["commit", "commit", "rewind", "delete", "replace"])
    trial.story.append(way)
    trial.harm.add("branch")
    with suppress(AssertionError):  # Git refused, as one of ours was moving it.
        if way == "commit":
            commit = world.git("commit-tree", "-p", tip, "-m", "By hand", f"{tip}^{{tree}}")
            world.git("update-ref", ref, commit, tip)
            trial.owners.append("By hand")
        elif way == "replace":
            trial.excuses.add("branch_rewritten")
            world.git("update-ref", ref, world.git("commit-tree", "-m", "Other", "main^{tree}"), tip)
            trial.owners.append("Other")
        else:
            world.git("update-ref", *((ref, "main") if way == "rewind" else ("-d", ref)), tip)


def _run_on_for_a_moment(trial):
    """So that it may die between steps too, or with git at work."""
    if trial.chance.random() < 0.3:
        trial.driver.send(signal.SIGCONT)
        time.sleep(trial.chance.uniform(0, 0.006))


def _a_journal(trial):
    pattern = trial.chance.choice(["*/runs/*/journal.db"] * 4 + ["*/journal.db"])
    return min(trial.world.state.glob(pattern), default=None)


ODDS = {
    kill: 5,
    power_cut: 3,
    interrupt: 2,
    full_disk: 2,
    clock_jump: 2,
    locked_journal: 1,
    truncated_journal: 2,
    deleted_workspace: 2,
    moved_branch: 3,
}
