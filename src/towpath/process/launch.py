"""The driver's end of the fork server in `keeper.py`."""

import marshal
import os
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

import msgspec

from towpath.model.errors import Refused
from towpath.process.records import Spec

_ties: list[socket.socket] = []
"""A tied job ends when its socket closes, so these stay open for as long as the driver lives."""


def launch(directory: Path, spec: Spec, lock: int, stop: int) -> None:
    """Hand a job to a new keeper, and return once that has committed to it."""
    request = msgspec.structs.asdict(spec) | {
        "directory": os.fsencode(directory),
        "argv": [os.fsencode(word) for word in spec.argv],
        "cwd": os.fsencode(Path(spec.cwd).absolute()),
        "env": {os.fsencode(name): os.fsencode(value) for name, value in spec.env.items()},
        "stdin": os.fsencode(Path(spec.stdin or os.devnull).absolute()),
    }
    try:
        channel = _connect(lock, stop)
        channel.sendall(marshal.dumps(request))
        if not channel.recv(1):
            raise ConnectionResetError("its keeper ended at once")
    except OSError as error:
        raise Refused(
            "job_not_started",
            f"The job in {directory} could not be started: {error}.",
            fix="Free some disk space, memory or processes, then run `towpath resume`.",
        ) from error
    if spec.tied:
        _ties.append(channel)
    else:
        channel.close()


def _connect(lock: int, stop: int) -> socket.socket:
    """A socket to a newly forked keeper."""
    if _server()[0].poll() is not None:
        _server()[1].close()
        _server.cache_clear()
    ours, theirs = socket.socketpair()
    with theirs:
        socket.send_fds(_server()[1], [b"."], [lock, stop, theirs.fileno()])
    return ours


@cache
def _server() -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs:
        server = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("keeper.py")],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"},
            start_new_session=True,
        )
    return server, ours
