"""Losses that the seeds meet only by chance, each at the worst instant."""

import os
import shlex
import sqlite3
from contextlib import closing

import pytest

from support.night import WORK, at_first, code
from support.world import task
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.git import Repository
from towpath.model.config import Config
from towpath.model.events import RunStarted

DELETES_ITS_WORKSPACE = 'rm -rf "$(dirname "$PWD")"'


def test_a_check_that_passed_on_a_deleted_workspace_runs_again(world):
    once = f"if [ -e a.txt ] && mkdir {world.shared}/once; then {DELETES_ITS_WORKSPACE}; fi"
    world.project(
        commands={"test": f"{once}; ! test -e a.txt"}, limits={"attempts": 1}, sandbox={"mode": "off"}
    )

    done = world.build(task("a"))

    assert (world.shared / "once").exists()
    assert (done.states, world.files(done.json["branch"])) == ({"a": "blocked"}, {"README.md"}), done


def test_a_turn_that_lost_its_workspace_costs_no_attempt(world):
    world.project(limits={"attempts": 1}, sandbox={"mode": "off"})
    world.script("coder", WORK, at_first(DELETES_ITS_WORKSPACE))

    done = world.build(task("a"))

    assert (done.status, world.turns) == (0, ["coder.a.1", "coder.a.1", "reviewer.a.1"]), done
    assert world.files(done.json["branch"]) == {"README.md", "a.txt"}


def test_a_project_journal_that_is_cut_short_is_set_aside_and_its_run_is_found_again(world):
    run = world.project().build(task("a")).json["run"]
    (path,) = world.state.glob("*/journal.db")
    with closing(sqlite3.connect(path)) as journal:
        journal.execute("pragma wal_checkpoint(truncate)")
    os.truncate(path, path.stat().st_size - 1000)

    refused = world.resume()

    assert code(refused) == (3, "journal_unusable")
    os.rename(*shlex.split(refused.json["error"]["fix"].split("`")[1])[1:])  # noqa: PTH104
    done = world.resume()
    assert (done.status, done.json["run"], len(world.turns)) == (0, run, 2), done


def test_a_run_has_all_its_first_events_or_none(world, monkeypatch):
    monkeypatch.setenv("TOWPATH_HOME", str(world.state))
    project = Project(Repository.discover(world.project().repo))

    with pytest.raises(ZeroDivisionError):
        Ledger.create(project, RunStarted("run", "0", "Goal", "base", "main", "b", Config()), lambda _: 1 / 0)

    with closing(sqlite3.connect(project.run_directory("run") / "journal.db")) as journal:
        assert journal.execute("select * from events").fetchall() == []
    assert Project(project.repo).runs == []
