"""What each release wrote still opens. `make.py` wrote the samples."""

import json
import tarfile
from pathlib import Path

import pytest

from formats.shapes import NEEDED, shapes
from support.repos import make_repo
from towpath import __version__
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.git import Repository
from towpath.views.dossier import dossier_of
from towpath.views.summary import summary, summary_data

SAMPLES = Path(__file__).with_name("samples")
RELEASES = sorted({__version__, *(path.stem for path in SAMPLES.glob("*.txt"))})


@pytest.mark.parametrize("release", RELEASES)
def test_the_stored_format_only_grows(release):
    then, now = set((SAMPLES / f"{release}.txt").read_text().splitlines()), set(shapes())

    assert {each for each in then - now if not each.endswith(NEEDED)} == set()
    needed = (each for each in now - then if each.endswith(NEEDED))
    assert [each for each in needed if f"{each.partition('.')[0]} exists" in then] == []


@pytest.mark.parametrize("release", RELEASES)
def test_its_journals_receipts_and_archives_open_whole(world, release, monkeypatch):
    with tarfile.open(SAMPLES / f"{release}.tar.xz") as archive:
        archive.extractall(world.root / "sample", filter="data")
    runs = json.loads((world.root / "sample/runs.json").read_text())
    make_repo(world.repo, {}, branch="unborn")
    world.git("fetch", "-q", world.root / "sample/repo.bundle", "refs/*:refs/*")
    world.git("switch", "-q", "main")
    program = runs["program_lane"]
    assert ".towpath/archive/" in " ".join(world.files(program["branch"]))
    assert world.towpath("verify", program["run"]).status == 0, "from git alone"

    monkeypatch.setenv("TOWPATH_HOME", str(world.state))
    project = Project(Repository.discover(world.repo))
    world.state.mkdir(exist_ok=True)
    (world.root / "sample/state").rename(project.directory)
    assert project.runs == [each["run"] for each in runs.values()]
    for expected in runs.values():
        ledger = Ledger(project, expected["run"])
        found = summary_data(ledger.state, ledger.run_state)
        found["tasks"] = {each["id"]: each["state"] for each in found["tasks"]}
        found |= {"events": len(ledger.open_journal().unread()), "verifies": expected["verifies"]}
        assert {key: found[key] for key in expected} == expected
        assert list(summary(ledger.state, ledger.run_state)) and dossier_of(ledger).run == ledger.id
    for name in ("shipping", "standard_lane", "program_lane"):
        assert runs[name]["verifies"] and world.towpath("verify", runs[name]["run"]).status == 0
    for command in ("log", "cost", "why", "report"):
        done = world.towpath(command, program["run"])
        assert done.status == 0, done
