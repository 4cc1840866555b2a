"""The examples of docs/api.md, as they stand there."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.world import task
from towpath import api

PAGE = (Path(__file__).parents[2] / "docs/api.md").read_text()
EXAMPLES = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE, re.S))
AGENT = """#!/bin/sh
if [ "$1" = reviewer ]; then echo '{"findings": []}'; exit; fi
if grep -q banned.word; then echo fine; else echo 'DO NOT MERGE'; fi > a.txt
echo '{}'
"""


@pytest.fixture
def plugged(world):
    """The package as an installer leaves it."""
    site = world.root / "site"
    (record := site / "my_plugins-1.dist-info").mkdir(parents=True)
    (site / "my_plugins.py").write_text(EXAMPLES["my_plugins.py"])
    (record / "METADATA").write_text("Name: my-plugins\nVersion: 1\n")
    groups = tomllib.loads(EXAMPLES["pyproject.toml"])["project"]["entry-points"].items()
    points = (f"[{group}]\n{name} = {value}\n" for group, each in groups for name, value in each.items())
    (record / "entry_points.txt").write_text("".join(points))
    (program := world.root / "bin/my-agent").write_text(AGENT)
    program.chmod(0o755)
    world.env["PYTHONPATH"] = str(site)
    return world.project(**tomllib.loads(EXAMPLES["towpath.toml"]))


def test_a_script_follows_a_run_with_an_agent_and_a_guard_from_a_package(plugged, monkeypatch):
    world = plugged
    world.plan(task("a"))
    script = EXAMPLES["follow.py"].replace("plan.toml", "../plan.toml")
    options = {"cwd": world.repo, "env": world.env, "text": True}
    *turns, last = subprocess.check_output([sys.executable, "-c", script], **options).splitlines()
    assert turns == ["coder a", "coder a", "reviewer a"]
    state, branch = last.split()
    assert (state, world.git("show", f"{branch}:a.txt").strip()) == ("done", "fine")

    monkeypatch.setenv("TOWPATH_HOME", str(world.state))
    run = api.find(repo=world.repo)
    assert run.status() == world.towpath("status", "--json").json
    assert next(run.events())["type"] == "RunStarted"
    with pytest.raises(api.TowpathError) as refused:
        api.start(" ", repo=world.repo)
    assert refused.value.problem.code == "bad_goal"


def test_a_guard_from_a_package_works_alone_and_never_passes_when_it_cannot_run(plugged):
    world = plugged
    (world.repo / "a.txt").write_text("one\nDO NOT MERGE\n")
    world.git("add", "a.txt")

    def guard():
        done = world.towpath("guard", "run", "--only", "plugins", "--staged", "--json")
        [result] = done.json["guards"]
        return done.status, result["result"], [(f["rule"], f["path"], f["line"]) for f in result["findings"]]

    assert guard() == (1, "fail", [("banned.word", "a.txt", 2)])
    absent = {"kind": "plugin", "plugin": "absent"}
    for plugins in ({"banned": {}}, {"absent": {}}):
        world.configure(guards={"plugins": plugins}, agents={"mine": absent})
        assert guard() == (1, "incomplete", [])
    refused = world.build(task("a"))
    assert (refused.status, refused.json["error"]["code"]) == (3, "plugin_unusable")


def test_the_page_names_the_whole_interface():
    assert [name for name in api.__all__ if name not in PAGE] == []
