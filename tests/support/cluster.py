"""A real Temporal server on loopback, and workers that each have a clone, a HOME and a state directory."""

import json
import secrets
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from support.repos import git
from support.world import eventually

INSTALLED = Path(__file__).parents[2] / ".temporal/bin"


def free_port():
    """Below those that the system hands out, so that it is still free after a restart."""
    while True:
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", port := 10_000 + secrets.randbelow(10_000))),
        ):
            return port


class Temporal:
    def __init__(self, folder, *, durable=False):
        self.program = shutil.which("temporal") or shutil.which("temporal", path=INSTALLED)
        assert self.program, "The tests need temporal, which scripts/test installs."
        self.folder, self.port = folder, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.database = ["--db-filename", str(folder / "temporal.db")] * durable
        self.env = {"HOME": str(folder), "TEMPORAL_ADDRESS": self.address}
        self.start()

    def start(self):
        eventually(self._starts, 240)

    def _starts(self):
        """It picks ports for itself too, and ends if another program takes one first."""
        where = ["--ip", "127.0.0.1", "--port", str(self.port)]
        argv = [self.program, "server", "start-dev", "--headless", *where, *self.database]
        log = self.folder / "temporal.log"
        with log.open("w") as file:
            self.process = subprocess.Popen(argv, env=self.env, stdout=file, stderr=file)
        eventually(lambda: "Server:" in log.read_text() or self.process.poll() is not None, 240)
        return self.process.poll() is None

    def ask(self, *arguments):
        argv = [self.program, *arguments, "--output", "json"]
        return json.loads(subprocess.run(argv, env=self.env, capture_output=True, check=True).stdout)

    def close(self):
        self.process.kill()
        self.process.wait()


class Worker:
    def __init__(self, cluster, name):
        self.world, self.root = cluster.world, cluster.world.root / name
        self.repo, self.state, self.log = self.root / "repo", self.root / "state", self.root / "log"
        (self.root / "home").mkdir(parents=True)
        git(self.root, "clone", "-q", "--origin", "hub", cluster.hub, "repo")
        shutil.copy(self.world.repo / "towpath.toml", self.repo)
        own = {"HOME": str(self.root / "home"), "TOWPATH_HOME": str(self.state), "MACHINE": name}
        self.env = self.world.env | own

    def start(self, *flags):
        with self.log.open("w") as log:
            self.process = self.world.start(
                "worker", "--json", *flags, cwd=self.repo, env=self.env, stderr=log
            )
        return self

    def says(self, words):
        eventually(lambda: words in self.log.read_text() or self.process.poll() is not None, 120)
        assert words in self.log.read_text(), self.log.read_text()
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Cluster:
    """Jobs find their worker's name in $MACHINE."""

    def __init__(self, world, temporal):
        self.world, self.temporal, self.hub = world, temporal, world.root / f"{secrets.token_hex(4)}.git"

    def project(self, files=None, runner=None, **tables):
        """The remote starts empty."""
        self.runner = {"kind": "temporal", "remote": "hub", "address": self.temporal.address} | (runner or {})
        self.world.project(files, runner=self.runner, **{"workspace": {"env": ["MACHINE"]}} | tables)
        self.add_hub(self.world.repo, self.hub)
        return self

    def add_hub(self, repo, hub):
        git(self.world.root, "init", "-q", "--bare", hub)
        git(repo, "remote", "add", "hub", hub)

    def worker(self, name="one"):
        return Worker(self, name)
