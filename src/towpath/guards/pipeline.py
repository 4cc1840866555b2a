"""One git command feeding another, read as a stream, since history does not fit in memory."""

import fcntl
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from towpath.git import Repository
from towpath.git.program import DEADLINE_SECONDS, SETTINGS, VARIABLES, without_repository
from towpath.model.errors import Refused

BUFFER = 1 << 18
FRUGAL = (
    "core.bigFileThreshold=16m",
    "core.deltaBaseCacheLimit=32m",
    "core.packedGitLimit=16m",
    "core.packedGitWindowSize=4m",
)


@contextmanager
def pipeline(repo: Repository, input: bytes, *commands: Sequence[str]) -> Iterator[IO[bytes]]:
    """The last command's output. If any of them fails, so does the block, however much it has read."""
    git = ["git", *(word for setting in (*SETTINGS, *FRUGAL) for word in ("-c", setting))]
    processes: list[subprocess.Popen[bytes]] = []

    def stop() -> None:
        for process in processes:
            process.kill()

    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(tempfile.TemporaryFile())
        errors = stack.enter_context(tempfile.TemporaryFile())
        stream.write(input)
        stream.seek(0)
        for command in commands:
            process = subprocess.Popen(
                [*git, *command],
                cwd=repo.root,
                env=without_repository(os.environ) | VARIABLES,
                stdin=stream,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=BUFFER,
                start_new_session=True,
            )
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
            stream.close()
            assert process.stdout
            stream = process.stdout
        _widen(stream)
        deadline = threading.Timer(DEADLINE_SECONDS, stop)
        deadline.start()
        stack.callback(deadline.cancel)
        yield stream
        if any(process.wait() for process in processes):
            errors.seek(0)
            message = f"git stopped half-way: {errors.read(2000).decode(errors='replace').strip()}"
            raise Refused("git_failed", message, fix="Mend what `git fsck` reports, then try again.")


def items(stream: IO[bytes]) -> Iterator[str]:
    """Of git's -z output."""
    rest = b""
    while chunk := stream.read(BUFFER):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from map(os.fsdecode, whole)


def _widen(pipe: IO[bytes]) -> None:
    """Where the system allows it, so that git reads on while a large file is being scanned."""
    with suppress(AttributeError, OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
