import os
from pathlib import Path

from support.long import only_long
from support.world import awaits, eventually, task
from towpath.engine.ledger import Ledger
from towpath.runners.local import job_directory
from towpath.workspaces import Pool

DAY = 86_400
TALKS = 'echo "thinking about $TOWPATH_TASK"; touch "$TOWPATH_TASK.txt"'


def gc(world, *flags):
    done = world.towpath("gc", "--json", *flags)
    assert done.status == 0, done
    return done.json


def transcripts(world):
    paths = (Path(event["transcript"]) for event in world.events("TurnEnded"))
    return {path.read_text().strip() for path in paths if path.exists()} - {""}


def files(world):
    return {path for path in world.state.rglob("*") if "journal" not in path.name and "gc" not in path.parts}


def test_with_no_run_it_frees_and_makes_nothing(world):
    assert world.project().towpath("gc").out == "Nothing to free.\n"
    assert not world.state.exists()
    assert world.towpath("gc", "--days", "-1").status == 2


@only_long
def test_workspaces_go_at_once_and_transcripts_when_old_and_the_run_still_works(world, age):
    world.project(commands={"test": "echo thinking about b"}).script("coder", TALKS)
    world.build(task("a"), task("b"))

    assert gc(world)["freed"].keys() == {"workspaces"}
    assert not any(world.state.glob("*/w/*/tree"))
    age(15 * DAY)
    assert gc(world, "--days", 20)["freed"] == {}
    before, preview = files(world), gc(world, "--dry-run")
    assert files(world) == before
    assert gc(world)["freed"] == preview["freed"]
    assert preview["freed"].keys() == {"conversations", "transcripts"}

    assert transcripts(world) == {"thinking about b"}, "which is also the output behind a receipt"
    for command in ("log", "cost", "report", "verify", "resume"):
        assert (done := world.towpath(command)).status == 0, done
    assert len(world.turns) == 4
    world.towpath("tell", "a", "Add more")
    assert world.resume().states["a-fix1"] == "landed"


def test_a_failed_run_keeps_its_work_and_conversations_for_a_retry(world):
    world.project(commands={"test": "test ! -e a.txt || test -e mended"}, limits={"attempts": 1})
    world.script("coder", TALKS)
    work = world.build(task("a")).tasks["a"]["work"]

    assert gc(world, "--days", 0)["freed"].keys() == {"workspaces", "transcripts"}

    assert "a.txt" in world.files(work)
    world.script("coder", "test -e a.txt", "touch mended")
    world.towpath("retry", "a")
    assert world.resume().states == {"a": "landed"}


def test_a_live_run_and_then_a_killed_one_lose_nothing(world):
    world.project().script("coder", TALKS)
    world.script("coder.b", "echo unsaved > b.txt", 'touch "$SHARED/written"', awaits("go"))
    driver = world.start("run", "--plan", world.plan(task("a"), task("b", needs=["a"])))
    eventually((world.shared / "written").exists)

    beside = gc(world, "--days", 0)
    driver.kill()
    driver.communicate()
    world.release("go")
    eventually(lambda: any(world.state.glob("*/runs/*/jobs/*/agent/status")))
    after = gc(world, "--days", 0)

    assert (beside["freed"].keys(), after["freed"]) == ({"workspaces"}, {})
    assert "is running" in beside["kept"][0]
    assert "may hold unsaved work" in after["kept"][0]
    assert transcripts(world) == {"thinking about a"}
    done = world.resume()
    assert world.git("show", f"{done.json['branch']}:b.txt") == "unsaved"
    assert world.turns.count("coder.b.1") == 1


def test_a_job_that_was_recorded_just_before_a_crash_is_freed(world, monkeypatch):
    world.project().build(task("a"))
    monkeypatch.chdir(world.repo)
    monkeypatch.setenv("TOWPATH_HOME", str(world.state))
    ledger = Ledger.find(None)
    pool, key = Pool(ledger.repo, ledger.project.workspaces), next(iter(ledger.state.accounts.ended))
    workspace = pool.lease("agent", f"{ledger.id}/{key}")
    (job := job_directory(ledger.directory, key)).mkdir()

    preview = gc(world, "--dry-run")
    assert pool.holders() and job.exists()
    assert gc(world)["freed"]["workspaces"]["count"] == preview["freed"]["workspaces"]["count"]
    assert not (pool.holders() or job.exists() or workspace.path.exists())


def test_only_an_old_rerun_is_taken_for_dead(world):
    world.project().build(task("a"))
    (project,) = {path.parent for path in world.state.glob("*/runs")}
    for name in ("rerun-old", "rerun-new"):
        (project / name).mkdir()
    os.utime(project / "rerun-old", (0, 0))

    gc(world, "--days", 0)

    assert [path.name for path in project.glob("rerun-*")] == ["rerun-new"]


def test_an_unreadable_run_keeps_every_transcript(world):
    world.project().script("coder", TALKS)
    first = world.build(task("a")).json["run"]
    world.build(task("b"))
    for path in world.state.glob(f"*/runs/{first}/journal.db*"):
        path.write_text("not a journal" * 100)

    assert first in gc(world, "--days", 0)["kept"][0]
    assert transcripts(world) == {"thinking about b"}
