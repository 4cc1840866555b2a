import os
import shutil
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pytest

from support.model_server import ModelServer, steps
from support.programs import set_up
from towpath.agents import Adapter, Invocation, Launch, adapter_for
from towpath.model.config import Agent
from towpath.model.results import CoderResult
from towpath.model.turns import Report


@pytest.fixture
def invoke(tmp_path):
    """Makes invocations as the runner does: each with a new HOME, all with one memory."""
    made = []

    def invoke(agent, result=CoderResult, **changes):
        root = tmp_path / f"turn{len(made)}"
        places = {name: root / name for name in ("home", "temp", "exchange")}
        places |= {name: tmp_path / name for name in ("workspace", "memory", "owner_home")}
        fields = {"run": "r1", "role": "coder", "task": "t1", "attempt": 1, "usd": 5.0, "environ": {}}
        fields |= {"read_only": False, "confined": True, "conversation": None, "mcp": {}, "commands": ()}
        made.append(Invocation(agent, schema=msgspec.json.schema(result), **fields | places | changes))
        for name in places:
            getattr(made[-1], name).mkdir(parents=True, exist_ok=True)
        return made[-1]

    return invoke


@dataclass
class Turn:
    invocation: Invocation
    launch: Launch
    adapter: Adapter
    lines: list[bytes]
    report: Report


def play(invocation, prompt="Do the task.", env=None):
    """The adapter that reads the turn is not the one that launched it, as after a crash."""
    launch = adapter_for(invocation).launch()
    base = {"HOME": str(invocation.home), "TMPDIR": str(invocation.temp)}
    base["PATH"] = invocation.environ.get("PATH", os.defpath)
    done = subprocess.run(
        launch.argv,
        cwd=invocation.workspace,
        env=base | (env or {}) | launch.env,
        input=prompt.encode(),
        capture_output=True,
        timeout=180,
    )
    adapter, lines = adapter_for(invocation), done.stdout.splitlines()
    for line in lines:
        adapter.hear(line)
    print(done.stdout[-6000:], done.stderr[-2000:])
    return Turn(invocation, launch, adapter, lines, adapter.report(done.returncode, done.stderr.decode()))


@pytest.fixture(name="play")
def play_fixture():
    return play


class Owner:
    """Someone with one real program installed."""

    def __init__(self, kind, server, root, invoke):
        self.server, self.invoke = server, invoke
        self.home, self.workspace = root / "owner_home", root / "workspace"
        program = set_up(kind, server, self.home)
        path = [str(program.path), str(Path(shutil.which("node")).parent), os.defpath]
        self.environ = program.env | {"PATH": os.pathsep.join(path)}
        self.agent = msgspec.convert(program.agent, Agent)
        subprocess.run(["git", "init", "-q", self.workspace], check=True)

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text if isinstance(text, str) else msgspec.json.encode(text).decode())

    def turn(self, *replies, prompt="Do the task.", **changes):
        self.server.script = steps(*replies)
        offline = {"HTTPS_PROXY": self.server.url, "NO_PROXY": "127.0.0.1"}
        return play(self.invoke(self.agent, environ=self.environ, **changes), prompt, offline)


@pytest.fixture
def owner_of(tmp_path, invoke):
    with ExitStack() as stack:
        yield lambda kind: Owner(kind, stack.enter_context(ModelServer(None)), tmp_path, invoke)


@pytest.fixture
def owner(kind, owner_of):
    return owner_of(kind)
