"""A few seeds on every scenario, with every mishap among them. docs/recovery.md has the long mode."""

import os
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import pytest

from faults.mishaps import ODDS
from faults.scenarios import SCENARIOS
from support.night import LONG

PAIRS = list(zip(SCENARIOS, cycle(mishap.__name__ for mishap in ODDS), strict=False))


@pytest.mark.parametrize(("seed", "pair"), list(enumerate(PAIRS)), ids=["-".join(pair) for pair in PAIRS])
def test_once_the_mishaps_stop_a_run_converges_or_refuses_with_the_cause(seed, pair, tmp_path):
    last = seed + 19 * LONG
    command = [sys.executable, "-m", "faults", str(seed), str(last), "--only", pair[0], "--mishap", pair[1]]
    env = os.environ | {"TMPDIR": str(tmp_path)}

    done = subprocess.run(command, cwd=Path(__file__).parents[1], env=env, capture_output=True, text=True)

    assert (done.returncode, len(done.stdout.splitlines())) == (0, last - seed + 1), done.stdout + done.stderr
