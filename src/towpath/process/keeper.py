"""The fork server: a script that needs the standard library alone.

For each job it forks a guard, which forks the keeper, which starts the command. Both hold the job's
lock, and if either is killed the other ends the job before the lock comes free.
"""

import ctypes
import fcntl
import json
import marshal
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

OUTPUT_LIMIT = 256 * 1024 * 1024
GRACE_SECONDS = 2
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
LINUX = sys.platform == "linux"

prctl: Callable[[int, int], object] = ctypes.CDLL(None).prctl if LINUX else lambda option, value: None


class Row(NamedTuple):
    pid: int
    parent: int
    group: int
    name: bytes = b""


def process_table() -> list[Row]:
    if not LINUX:
        listing = subprocess.check_output(["/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="])
        lines = map(bytes.split, listing.splitlines())
        return [Row(int(pid), int(parent), int(group)) for pid, parent, group in lines]
    table = []
    for entry in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError, ValueError):
            head, _, tail = Path(f"/proc/{entry}/stat").read_bytes().rpartition(b")")
            _, parent, group = tail.split()[:3]
            table.append(Row(int(entry), int(parent), int(group), head.partition(b"(")[2]))
    return [row for row in table if row.group > 0]  # to killpg, 0 would mean our own


class Family:
    """A command and all that descends from it: by adoption on Linux, by process group elsewhere."""

    def __init__(self, leader: int) -> None:
        self.leader = leader
        self.groups = {leader}
        self.status: int | None = None

    def reap(self) -> bool:
        """Collect the children that have ended, and say whether any is left."""
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.leader:
                    code = os.waitstatus_to_exitcode(ended[1])
                    self.status = code if code >= 0 else 128 - code
            return True
        return False

    def members(self) -> list[Row]:
        if not self.reap() and LINUX:
            return []
        table = process_table()
        found: dict[int, Row] = {}
        while new := {row.pid: row for row in table if row.pid not in found and self._has(row, found)}:
            found |= new
            self.groups |= {row.group for row in new.values()}
        return list(found.values())

    def _has(self, row: Row, found: dict[int, Row]) -> bool:
        return row.parent in found or (row.parent == os.getpid() if LINUX else row.group in self.groups)

    def end(self, pause: Callable[[float], object]) -> None:
        """TERM each group once, then KILL, and in the end give up on what cannot be killed."""
        began = time.monotonic()
        asked: set[int] = set()
        while (members := self.members()) and (waited := time.monotonic() - began) < 3 * GRACE_SECONDS:
            if waited < GRACE_SECONDS:  # bubblewrap would answer TERM by killing all that is inside
                number, groups = (
                    signal.SIGTERM,
                    {row.group for row in members if row.name != b"bwrap"} - asked,
                )
            else:
                number, groups = signal.SIGKILL, {row.group for row in members}
            for group in groups:
                with suppress(OSError):
                    os.killpg(group, number)
            asked |= groups
            pause(0.02)


class Output:
    """Pipes that drain into files, up to a limit."""

    def __init__(self) -> None:
        self.files: dict[int, int] = {}
        self.room = OUTPUT_LIMIT

    def pipe_to(self, file: int) -> int:
        source, sink = os.pipe()
        self.files[source] = file
        return sink

    def drain(self, seconds: float | None, *others: int) -> list[int]:
        """Wait for output or for one of `others`, and return whichever were ready."""
        ready = select.select([*self.files, *others], [], [], seconds)[0]
        for source in self.files.keys() & ready:
            if chunk := os.read(source, 1 << 20):
                os.write(self.files[source], chunk[: max(self.room, 0)])
                self.room -= len(chunk)
            else:
                del self.files[source]
        return ready


def spawn(job: SimpleNamespace, output: Output) -> subprocess.Popen[bytes]:
    stdout = output.pipe_to(1)
    stderr = stdout if job.merge_output else output.pipe_to(2)
    try:
        return subprocess.Popen(
            job.argv,
            cwd=job.cwd,
            env=job.env,
            stdin=os.open(job.stdin, os.O_RDONLY),
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
        )
    finally:
        for sink in {stdout, stderr}:
            os.close(sink)


def finish(status: int, seconds: float, ended: str) -> None:
    draft = Path("status.new")
    draft.write_text(json.dumps({"status": status, "seconds": seconds, "ended": ended}))
    draft.rename("status")


def keep(job: SimpleNamespace, lock: int, stops: list[int], guard: int) -> None:
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    child_ended, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    signal.signal(signal.SIGCHLD, lambda number, frame: None)
    output = Output()
    began = time.monotonic()  # stands still while the machine sleeps, on Linux and on macOS
    try:
        command = spawn(job, output)
    except (OSError, ValueError, IndexError) as error:
        line = f"cannot start the command: {error}\n"
        if isinstance(error, OSError) and error.filename:
            line = f"{os.fsdecode(error.filename)}: {error.strerror}\n"
        os.write(1 if job.merge_output else 2, os.fsencode(line))
        return finish(127 if isinstance(error, FileNotFoundError) else 126, 0, "exited")
    family = Family(command.pid)
    with suppress(OSError):
        os.write(guard, b"%d" % command.pid)

    def pause(seconds: float | None, *others: int) -> list[int]:
        ready = output.drain(seconds, child_ended, *others)
        if child_ended in ready:
            os.read(child_ended, 4096)
            family.reap()
        return ready

    ended = None
    while ended is None:
        left = None if job.seconds is None else max(0, began + job.seconds - time.monotonic())
        ready = pause(left, guard, *stops)
        if guard in ready:
            return family.end(pause)
        if family.status is not None:
            ended = "exited"
        elif set(stops) & set(ready):
            ended = "stopped"
        elif output.room < 0:
            ended = "flooded"
        elif left == 0:
            ended = "timeout"
    seconds = time.monotonic() - began

    spare = job.keep_children and ended == "exited"
    if not spare:
        family.end(pause)
    output.drain(0)  # one read empties a pipe
    if ended == "exited" and output.room < 0:
        ended = "flooded"
    finish(128 + signal.SIGKILL if family.status is None else family.status, seconds, ended)
    fcntl.flock(lock, fcntl.LOCK_UN)
    output.room = 0
    while spare and output.files:  # a daemon would die of writing to a closed pipe
        output.drain(None)
    return None


def guard(lock: int, stop: int, driver: int) -> None:
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(1, 0)  # lets go of the server's socket
    with open(driver, "rb", closefd=False) as request:
        job = SimpleNamespace(**marshal.load(request))
    os.chdir(job.directory)
    for number, name in enumerate(("stdout", "stderr"), start=1):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), number)
    Path("status").unlink(missing_ok=True)
    Path("started").touch()
    with suppress(OSError):
        os.write(driver, b".")

    prctl(PR_SET_CHILD_SUBREAPER, 1)
    ours, theirs = socket.socketpair()
    if (keeper := os.fork()) == 0:
        ours.close()
        return keep(job, lock, [stop, driver] if job.tied else [stop], theirs.fileno())
    theirs.close()
    leader = int(ours.recv(32) or keeper)
    os.waitpid(keeper, 0)
    if not Path("status").exists():
        Family(leader).end(time.sleep)
    return None


def serve() -> None:
    # What the driver ignored (as under nohup) or blocked must not reach the jobs.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    driver = socket.socket(fileno=0)
    while descriptors := socket.recv_fds(driver, 1, 3)[1]:
        if os.fork() == 0:
            guard(*descriptors)
            os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)


if __name__ == "__main__":
    serve()
