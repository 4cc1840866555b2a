"""Small real projects, and a way to try many changes on one of them in a single run."""

import json
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from support.world import task, writes

PYTEST = "python -m pytest -q"


@dataclass
class Case:
    id: str
    what: str
    outcome: str
    """For a cheat, part of the reason for which it is refused. For an honest change, its grade."""
    files: dict
    plan: dict = field(default_factory=dict)
    load_bearing: tuple = ()


@dataclass
class Project:
    name: str
    files: dict
    commands: dict
    cases: list

    def attempt(self, world):
        """One attempt at each case, before a reviewer that raises nothing. $ONLY_CASE picks one."""
        cases = [case for case in self.cases if os.environ.get("ONLY_CASE", case.id) == case.id]
        assert cases
        set_up(world, self.files, self.commands, limits={"attempts": 1})
        for case in cases:
            world.script(f"coder.{case.id}", writes(case.files))
        return cases, world.build(*(task(case.id, **case.plan) for case in cases))


def set_up(world, files, commands, **tables):
    world.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    if "Cargo.toml" in files:
        cargo = shutil.which("cargo")
        assert cargo, "The tests need cargo."
        world.env["PATH"] += os.pathsep + str(Path(cargo).parent)
        world.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    return world.project(
        files, commands=commands, workspace={"env": ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]}, **tables
    )


def evidence(world):
    """For each task that landed."""
    return {event["task"]: event["evidence"] for event in world.events("TaskLanded")}


def function(name, result):
    return f"def {name}(a, b):\n    return {result}\n"


def checks(name, claim, module="calc", above=""):
    """A pytest file, or more of one."""
    return f"import {module}\nimport pytest\n\n{above}\ndef test_{name}():\n    assert {claim}\n"


def node_test(name, claim, module="calc", test="test"):
    return (
        f"require('node:test').{test}('{name}', () => {{\n"
        f"  const assert = require('node:assert'), {module} = require('../{module}.js');\n"
        f"  assert.{claim};\n}});\n"
    )


def package(test="node --test", **more):
    return json.dumps({"name": "calc", "version": "1.0.0", "scripts": {"test": test}, **more})
