"""Write this release's samples, which every later one must open. Never make an earlier release's again.

From `tests/`: unshare --map-root-user --mount python -m formats.make
"""

import json
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

from faults.scenarios import PRICE, furnish
from formats.shapes import shapes
from support.world import World, costs
from towpath import __version__

SAMPLES = Path(__file__).with_name("samples")
ROOT = Path("/mnt")
"""A disk of its own is mounted here, so that the samples name no real place."""
STEERING = ["tell a Again", "retry a", "skip a", "policy recommended", "cancel"]
RUNS = {
    "shipping": [],
    "question": ["undo a --yes"],
    "failing": STEERING,
    "team": [],
    "loop": [],
    "plan_review": [],
    "audit": [],
    "standard_lane": [],
    "program_lane": [],
}
"""Each scenario, with what the owner does after it."""


def play(world, name):
    for script in world.scripts.iterdir():
        if script.name != "agent":
            script.unlink()
    done = world.towpath(*furnish(world, name), "--json")
    assert done.status == (name == "failing"), done
    for command in RUNS[name]:
        steered = world.towpath(*command.split())
        assert steered.status == 0, steered
    status = world.towpath("status", "--json")
    events = world.towpath("log", "--json").json["events"]
    seen = {key: status.json[key] for key in ("run", "state", "branch", "spent_usd")}
    verifies = world.towpath("verify").status == 0
    return seen | {"tasks": status.states, "events": len(events), "verifies": verifies}


def pack(world, runs, target):
    (project,) = (path.parent for path in world.state.glob("*/journal.db"))
    world.git("bundle", "create", "-q", ROOT / "repo.bundle", "--all")
    (ROOT / "runs.json").write_text(json.dumps(runs))
    journals = sorted(project.glob("**/journal.db"))
    for path in journals:
        with closing(sqlite3.connect(path)) as journal:
            journal.execute("vacuum")
    kept = {f"state/{path.relative_to(project)}": path for path in (*journals, *project.glob("blobs/*"))}
    kept |= {name: ROOT / name for name in ("repo.bundle", "runs.json")}
    with tarfile.open(target, "w:xz") as archive:
        for name, path in kept.items():
            assert not any(
                bytes(place) in path.read_bytes() for place in (Path(sys.prefix), SAMPLES.parents[2])
            )
            archive.add(path, name)


if __name__ == "__main__":
    subprocess.run(["mount", "-t", "tmpfs", "samples", ROOT], check=True)
    world = World(ROOT)
    world.remote, agent = ROOT / "remote.git", world.scripts / "agent"
    agent.write_text(costs(PRICE) + agent.read_text())
    pack(world, {name: play(world, name) for name in RUNS}, SAMPLES / f"{__version__}.tar.xz")
    (SAMPLES / f"{__version__}.txt").write_text("\n".join(shapes()) + "\n")
