import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from towpath.model.config import SandboxSettings
from towpath.sandbox import Cell, Sandbox

ORDINARY = 54321
AS_ORDINARY = ["setpriv", f"--reuid={ORDINARY}", f"--regid={ORDINARY}", "--clear-groups"]


class Machine:
    """An owner with a made-up HOME, a state directory in it, and one cell."""

    def __init__(self, root, backend):
        self.root, self.backend, self.home = root, backend, root / "owner's home é"
        self.state = self.home / ".local/state/towpath"
        workspace, home, temp, caches = (self.state / name for name in ("work", "home", "temp", "caches"))
        workspace.mkdir(parents=True)
        self.cell = Cell(workspace, False, home, temp, caches)
        self.environ = {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        self.ordinary = False

    def put(self, name, text="secret"):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def sandbox(self, writable=()):
        environ = self.environ | ({"PATH": str(self.root)} if self.backend == "landlock" else {})
        sandbox = Sandbox.choose(SandboxSettings("required", writable), self.state, environ)
        assert sandbox.name == self.backend
        return sandbox

    def prepare(self, script, *arguments, setting=(), **changes):
        sandbox, cell = self.sandbox(setting), replace(self.cell, **changes)
        sandbox.furnish(cell)
        with mock.patch("os.getuid", return_value=ORDINARY if self.ordinary else os.getuid()):
            argv = sandbox.confine(["sh", "-c", script, "sh", *map(str, arguments)], cell)
        if self.ordinary:
            subprocess.run(["chown", "-hR", f"{ORDINARY}:{ORDINARY}", self.root], check=True)
            if argv[0] == sys.executable:  # ours may lie where only root can go
                argv[0] = shutil.which("python3", path=os.defpath)
            argv = [*AS_ORDINARY, *argv]
        return argv, sandbox.environment(cell, ()) | {"PATH": self.environ["PATH"]}

    def run(self, script, *arguments, **changes):
        argv, env = self.prepare(script, *arguments, **changes)
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.run(argv, env=env, cwd=self.cell.workspace, text=True, timeout=120, **streams)

    def output(self, script, *arguments, **changes):
        result = self.run(script, *arguments, **changes)
        assert result.returncode == 0, result.stderr
        return result.stdout


@pytest.fixture
def root():
    """Not under /tmp, which bubblewrap treats specially, and short enough for a socket."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        yield Path(directory)


@pytest.fixture(params=["bubblewrap", "landlock"])
def machine(request, root):
    return Machine(root, request.param)


@pytest.fixture
def one_machine(root):
    return Machine(root, "bubblewrap")


@pytest.fixture(params=["root", "ordinary"] if os.getuid() == 0 else ["self"])
def anyone(request, machine):
    machine.ordinary = request.param == "ordinary"
    machine.environ["PATH"] = os.defpath
    return machine
