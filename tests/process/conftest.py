import os
import time

import pytest

from towpath.process import Process, Spec


@pytest.fixture
def job(tmp_path):
    process = Process(tmp_path / "job")
    yield process
    process.stop()


@pytest.fixture
def shell(tmp_path):
    def spec(script, **changes):
        fields = {"argv": ["sh", "-c", script], "cwd": tmp_path, "env": {"PATH": os.environ["PATH"]}}
        return Spec(**fields | changes)

    return spec


@pytest.fixture
def until():
    def wait_for(condition):
        deadline = time.monotonic() + 30
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.005)
        return value

    return wait_for


@pytest.fixture
def pids(tmp_path, until):
    """The ids that a script of the test wrote to the file `pids`."""
    path = tmp_path / "pids"
    return lambda: [int(pid) for pid in until(lambda: path.exists() and path.read_text().split())]
