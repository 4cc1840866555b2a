import subprocess
import sys
from pathlib import Path

import pytest

from support.long import then_long
from support.world import Done

PROJECT = Path(__file__).parents[2]


def test_the_demo_catches_a_false_claim_and_sends_work_back(world):
    done = world.towpath("demo", "--json", cwd=world.home, env=world.env | {"TMPDIR": str(world.root)})

    assert done.status == 0, done
    assert "scripted" in done.err
    assert "rows: sent back: test failed" in done.err
    assert "total: sent back: the review found" in done.err
    outcomes = {name: (task["state"], task["attempts"], task["proof"]) for name, task in done.tasks.items()}
    assert outcomes == {
        "rows": ("landed", 2, "proven"),
        "total": ("landed", 2, "proven"),
        "export": ("landed", 1, "proven"),
    }


def as_wheel(scratch):
    subprocess.run([sys.executable, "-m", "build", "--outdir", scratch, PROJECT], check=True)
    return next(scratch.glob("*.whl"))


def as_git_url(_):
    return f"git+{PROJECT.as_uri()}"


@pytest.mark.parametrize("source", then_long([as_wheel], as_git_url))
def test_it_runs_the_demo_when_installed_outside_the_checkout(world, source):
    venv = world.root / "a venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", source(world.root / "dist")], check=True)

    env = world.env | {"PATH": f"{world.root}/bin:/usr/bin:/bin", "TMPDIR": str(world.root)}
    ran = subprocess.run(
        [venv / "bin/towpath", "demo", "--json"], cwd=world.home, env=env, capture_output=True, text=True
    )

    done = Done(ran.returncode, ran.stdout, ran.stderr)
    assert (done.status, done.json["state"]) == (0, "done"), done
