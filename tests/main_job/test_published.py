"""Three real changes to each of two published packages, judged by their own suites with detected commands."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.long import only_long
from support.repos import commit, make_repo, write
from support.world import task, writes

REGISTRY_VARIABLES = re.compile(r"(?i)pip_.*|npm_config_.*|.*_proxy|ssl_cert_.*|.*_ca_(bundle|certs)")
REGISTRY_FILES = (".npmrc", ".pip/pip.conf", ".config/pip/pip.conf")


@pytest.fixture
def unpack(world):
    """Makes the archive that a command downloads into the repository of an owner with our registries."""
    world.env |= {name: value for name, value in os.environ.items() if REGISTRY_VARIABLES.fullmatch(name)}
    for name in REGISTRY_FILES:
        if (Path.home() / name).is_file():
            write(world.home, {name: (Path.home() / name).read_bytes()})

    def unpack(*download):
        subprocess.run(download, cwd=world.root, env=world.env, check=True)
        (archive,) = world.root.glob("*gz")
        make_repo(world.repo, {})
        subprocess.run(["tar", "xf", archive, "--strip-components=1"], cwd=world.repo, check=True)
        commit(world.repo, {}, "Import the release")
        world.configure(commands={}, sandbox={"mode": "required"}, limits={"checks": 1})

    return unpack


def appends(path, text):
    return f"cat >> {path} <<'END'\n\n\n{text}\nEND\n"


def assert_landed(world, done, attempts):
    assert (done.status, {name: each["attempts"] for name, each in done.tasks.items()}) == (0, attempts), done
    assert {each["proof"] for each in done.tasks.values()} <= {"proven", "weak"}
    assert world.git("rev-list", "--count", f"main..{done.json['branch']}") == "3"


@only_long
def test_a_python_package(world, unpack):
    unpack(
        sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary=inflection", "inflection==0.5.1"
    )
    source, suite = "inflection/__init__.py", "test_inflection.py"
    changes = {
        "constant": (
            "def constantize(word: str) -> str:\n    return underscore(word).upper()",
            "constantize('DeviceType') == 'DEVICE_TYPE'",
        ),
        "foreign": (
            "def foreign_key(word: str) -> str:\n    return underscore(singularize(word)) + '_id'",
            "foreign_key('BlogPosts') == 'blog_post_id'",
        ),
        "criteria": ("_irregular('criterion', 'criteria')", "pluralize('criterion') == 'criteria'"),
    }
    for name, (code, claim) in changes.items():
        test = f"def test_{name}():\n    assert inflection.{claim}"
        world.script(f"coder.{name}", appends(source, code), appends(suite, test))
    overreach = "PLURALS.insert(0, (r'(?i)(on|y)$', 'a'))"
    world.script("coder.criteria.1", appends(source, overreach))
    world.script(
        "coder.criteria.2",
        f"git checkout HEAD~ -- {source}",
        (world.scripts / "coder.criteria").read_text(),
        "pytest -q",
    )

    done = world.build(*(task(name, files=[source, suite], verify=f"pytest -k {name}") for name in changes))

    assert_landed(world, done, {"constant": 1, "foreign": 1, "criteria": 2})
    assert "test_inflection.py::test_pluralize" in world.prompt("coder.criteria.2")
    assert world.git("diff", "--name-only", "main", done.json["branch"]).split() == [source, suite]


def test_a_node_package_with_a_new_dependency(world, unpack):
    unpack("npm", "pack", "json-stable-stringify@1.0.1")
    changes = {
        "equal": (
            "exports.equal = function (a, b) { return exports(a) === exports(b); };",
            "equal({ a: 1, b: 2 }, { b: 2, a: 1 }), true",
        ),
        "pretty": (
            "exports.pretty = function (value) { return exports(value, { space: 2 }); };",
            r"pretty({ a: 1 }), '{\n  \x22a\x22: 1\n}'",
        ),
        "hash": (
            "exports.hash = function (value) { return require('imurmurhash')(exports(value)).result(); };",
            "hash({ a: 1, b: 2 }), stringify.hash({ b: 2, a: 1 })",
        ),
    }
    for name, (code, claim) in changes.items():
        test = f"""var stringify = require('../');
require('tape')('{name}', function (t) {{ t.plan(1); t.equal(stringify.{claim}); }});
"""
        world.script(
            f"coder.{name}",
            "npm install --no-package-lock --save-exact imurmurhash@0.1.4" * (name == "hash"),
            appends("index.js", code.replace("exports", "module.exports")),
            writes({f"test/{name}.js": test}),
            "npm test",
        )

    done = world.build(
        *(
            task(name, files=["index.js", f"test/{name}.js"], verify=f"tape test/{name}.js")
            for name in changes
        )
    )

    assert_landed(world, done, dict.fromkeys(changes, 1))
    changed = world.git("diff", "--name-only", "main", done.json["branch"]).split()
    assert changed == ["index.js", "package.json", "test/equal.js", "test/hash.js", "test/pretty.js"]
