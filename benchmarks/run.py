"""Measure Towpath through the real command, with scripted agents, and print each figure against its target.

Usage: python benchmarks/run.py [NAME...]

With no name: {}.
By name only: {}.
"""

import os
import platform
import subprocess
import sys
from functools import partial
from pathlib import Path

import doors
import merging
import peers
import scale
from measuring import SCRATCH, row, timed


def script(name, *args):
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *args], check=True)


USUAL = {
    "killed": scale.killed,
    "overhead": scale.overhead,
    "status": scale.status,
    "large": scale.large,
    "many": scale.many,
    "journal": scale.journal,
    "doors": doors.doors,
    "idle": scale.idle,
    "workers": partial(script, "workers"),
    "instant": peers.instant,
    "sleeping": peers.sleeping_agents,
}
"""Bernstein comes last, since it holds its agents back for minutes after a high load."""
OTHERS = {
    "schedule": peers.schedule,
    "queue": merging.queue,
    "dashboard": partial(script, "dashboard"),
    "lanes": partial(script, "lanes"),
    "scan": partial(script, "scan", SCRATCH),
}


def machine():
    cpu = Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0].strip(":\t ")
    git = subprocess.check_output(["git", "--version"], text=True).strip()
    system = f"Linux {platform.release()}, Python {platform.python_version()}, {git}"
    return f"{os.cpu_count()} cores of {cpu}, {system}"


def main(names):
    measures, broken = USUAL | OTHERS, []
    if not measures.keys() >= set(names):
        sys.exit(__doc__.format(", ".join(USUAL), ", ".join(OTHERS)))
    print(f"{machine()}\n\n| measure | result | target | |\n|---|---|---|---|", flush=True)
    for name in names or USUAL:
        load = os.getloadavg()[0]
        try:
            print(f"{name}: {timed(measures[name])[0]:.0f} s, from a load of {load:.1f}", file=sys.stderr)
        except (AssertionError, OSError, subprocess.SubprocessError) as error:
            row(name, f"could not be measured: {str(error)[:500]!r}")
            broken.append(name)
    sys.exit(bool(broken))


if __name__ == "__main__":
    main(sys.argv[1:])
