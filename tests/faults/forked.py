"""The real command, forked from a process that has its imports loaded. It can stand still at a chosen step.

A step is anything by which the command changes the world: a program started, a file moved, made or locked,
or a statement that writes to a journal.
"""

import gc
import importlib
import mmap
import os
import pkgutil
import signal
import sqlite3
import sys
import time
from contextlib import suppress

from support.world import Done

STEPS = {"subprocess.Popen", "os.rename", "os.link", "os.remove", "os.mkdir", "fcntl.flock"}
LONGEST_SECONDS = 300
SKEW, TAKEN = 0, 1
dials = memoryview(mmap.mmap(-1, 16)).cast("q")
"""Shared with every fork: how far its clock is off, and how many steps it has taken."""


def preload():
    for package in ("phases", "views", "cli"):
        path = importlib.import_module(f"towpath.{package}").__path__
        for module in pkgutil.walk_packages(path, f"towpath.{package}."):
            with suppress(ImportError):  # It needs an extra.
                importlib.import_module(module.name)
    gc.freeze()


class Forked:
    def __init__(self, world, arguments, pauses=()):
        self.out, self.err, self.status = world.root / "out", world.root / "err", None
        dials[TAKEN] = 0
        sys.stdout.flush()
        self.pid = os.fork()
        if not self.pid:
            status = 70
            try:
                status = self._be_the_command(world, arguments, set(pauses))
            finally:
                os._exit(status)

    def paused(self):
        """Wait until it stands still, or has ended."""
        if self.status is None:
            _, status = os.waitpid(self.pid, os.WUNTRACED)
            self.status = None if os.WIFSTOPPED(status) else os.waitstatus_to_exitcode(status)
        return self.status is None

    def send(self, number):
        if self.status is None:
            os.kill(self.pid, number)

    def communicate(self):
        self.send(signal.SIGCONT)
        while self.paused():
            self.send(signal.SIGCONT)
        return Done(self.status, self.out.read_text(), self.err.read_text())

    def _be_the_command(self, world, arguments, pauses):
        from towpath.cli import main
        from towpath.journal import log

        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for number, path in enumerate((self.out, self.err), 1):
            os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number)
        os.chdir(world.repo)
        os.environ.clear()
        os.environ.update(world.env)
        sys.argv = ["towpath", *map(str, arguments), "--json"]
        log.BUSY_SECONDS = 0.5
        signal.alarm(LONGEST_SECONDS)
        _instrument(pauses)
        try:
            main()
        except SystemExit as end:
            with suppress(OSError):
                sys.stdout.flush()
            return end.code


def _instrument(pauses):
    now, connect, pid = time.time, sqlite3.connect, os.getpid()

    def step():
        dials[TAKEN] += 1
        if dials[TAKEN] in pauses:
            os.kill(pid, signal.SIGSTOP)

    def traced(*args, **options):
        journal = connect(*args, **options)
        journal.set_trace_callback(lambda statement: statement.startswith("select") or step())
        return journal

    time.time, sqlite3.connect = lambda: now() + dials[SKEW], traced
    sys.addaudithook(lambda event, _: event in STEPS and step())
