"""A job is a directory. Its keeper holds `lock` exclusively; whoever only looks holds it shared."""

import asyncio
import fcntl
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from towpath.process.launch import launch
from towpath.process.records import Exit, Spec

LOST = Exit(status=128 + signal.SIGKILL, seconds=0, ended="lost")


class Process:
    def __init__(self, directory: Path) -> None:
        self.directory = directory.absolute()
        self.stdout = self.directory / "stdout"
        self.stderr = self.directory / "stderr"

    @property
    def started(self) -> bool:
        return self.alive or (self.directory / "started").exists()

    @property
    def alive(self) -> bool:
        with suppress(FileNotFoundError), self._open("lock") as lock:
            return not _take(lock, fcntl.LOCK_SH) and self._exit() is None
        return False

    def start(self, spec: Spec) -> None:
        """Run it unless it is alive or finished. A job that was lost runs again."""
        self.directory.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.mkfifo(self.directory / "stop", 0o600)
        # The FIFO is open whenever the lock is held, so no request to stop a live job is dropped.
        with self._open("stop") as stop, self._open("lock", os.O_CREAT) as lock:
            if _claim(lock) and self._exit() is None:
                launch(self.directory, spec, lock, stop)

    async def wait(self) -> Exit:
        """How it ended, whoever started it. Cancelling this does nothing to the job."""
        loop = asyncio.get_running_loop()
        released = asyncio.Event()

        def watch() -> None:
            with suppress(FileNotFoundError), self._open("lock") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH)
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(released.set)

        # Not the loop's executor: that is bounded, and is joined at exit.
        threading.Thread(target=watch, daemon=True).start()
        await released.wait()
        return self._exit() or LOST

    def stop(self) -> None:
        """Ask the keeper to end it."""
        with suppress(FileNotFoundError, BlockingIOError), self._open("stop") as stop:
            os.write(stop, b".")

    def _exit(self) -> Exit | None:
        try:
            return msgspec.json.decode((self.directory / "status").read_bytes(), type=Exit)
        except (FileNotFoundError, msgspec.DecodeError):  # a power cut can leave it empty
            return None

    @contextmanager
    def _open(self, name: str, flags: int = 0) -> Iterator[int]:
        descriptor = os.open(self.directory / name, os.O_RDWR | os.O_NONBLOCK | flags, 0o600)
        try:
            yield descriptor
        finally:
            os.close(descriptor)


def _take(lock: int, mode: int) -> bool:
    try:
        fcntl.flock(lock, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _claim(lock: int) -> bool:
    """Take the lock unless a keeper has it. If it can be shared, only onlookers do, and not for long."""
    while not _take(lock, fcntl.LOCK_EX):
        if not _take(lock, fcntl.LOCK_SH):
            return False
        fcntl.flock(lock, fcntl.LOCK_UN)
    return True
