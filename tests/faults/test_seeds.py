"""A seed on every scenario, with every mishap among them. docs/recovery.md has the long mode."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from faults.mishaps import ODDS
from faults.scenarios import SCENARIOS
from support.night import LONG

BATCH = len(SCENARIOS) // 2


@pytest.mark.parametrize("first", range(0, len(SCENARIOS) * (len(ODDS) if LONG else 1), BATCH))
def test_once_the_mishaps_stop_a_run_converges_or_refuses_with_the_cause(first, tmp_path):
    command = [sys.executable, "-m", "faults", str(first), str(first + BATCH - 1)]
    command += ["--only", *SCENARIOS, "--mishap", *(mishap.__name__ for mishap in ODDS)]
    env = os.environ | {"TMPDIR": str(tmp_path)}

    done = subprocess.run(command, cwd=Path(__file__).parents[1], env=env, capture_output=True, text=True)

    assert (done.returncode, len(done.stdout.splitlines())) == (0, BATCH), done.stdout + done.stderr
