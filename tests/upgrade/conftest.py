"""A simulated host: an allow-listed environment, a local origin, and installations of its own.

The origin's package holds only a version, and borrows every module from the code under test.
"""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import towpath
from support.repos import commit, git, make_repo, write
from support.world import Done, task

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "towpath"
dynamic = ["version"]
scripts = { towpath = "towpath.cli:main" }

[tool.hatch.version]
path = "src/towpath/__init__.py"
"""
INIT = "src/towpath/__init__.py"


def package(version):
    return {INIT: f'__version__ = "{version}"\n__path__.append({towpath.__path__[0]!r})\n'}


def contents(folder):
    """Every byte but git's own and Python's."""
    files = (path for path in folder.rglob("*") if not {".git", "__pycache__"} & set(path.parts))
    return {path: path.read_bytes() for path in files if path.is_file()}


class Host:
    def __init__(self, world):
        self.world, self.root = world.project(sandbox={"mode": "off"}), world.root
        self.origin, self.clone = self.root / "origin", self.root / "the clône"
        self.url = self.origin.as_uri()
        files = {"pyproject.toml": PYPROJECT, "NOTES": "notes\n", ".gitignore": "__pycache__\n*.local\n"}
        libraries = self.root / "libraries"
        files["backend.py"] = (
            f"import sys\nsys.path.append({str(libraries)!r})\nfrom hatchling.build import *\n"
        )
        make_repo(self.origin, files | package("0.9.0"))
        self.release("1.0.0")
        git(self.root, "clone", "-q", "--depth=1", self.url, self.clone)

        libraries.mkdir()
        for path in Path(sysconfig.get_path("purelib")).iterdir():
            if "towpath" not in path.name:
                (libraries / path.name).symlink_to(path)
        write(world.home, {".gitconfig": "[user]\nname = Owner\nemail = owner@example.invalid\n"})
        self.env = world.env | {
            "PYTHONPATH": str(libraries),
            "PYTHONDONTWRITEBYTECODE": "1",  # Two versions may have one size and one second.
            "PIP_NO_INDEX": "1",
            "PIP_NO_BUILD_ISOLATION": "0",  # So pip spells "no isolation".
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_NO_INDEX": "1",
            "UV_NO_BUILD_ISOLATION": "1",
            "UV_PYTHON": sys.executable,
            "UV_PYTHON_DOWNLOADS": "never",
        }
        self.use(self.root / "venv")
        venv.create(self.root / "venv", symlinks=True)

    def use(self, prefix):
        self.python = prefix / "bin/python"
        shim = f'#!/bin/sh\nexec "{self.python}" -Pm towpath "$@"\n'
        write(self.root / "shims", {"towpath": shim})
        self.env["PATH"] = os.pathsep.join((str(self.root / "shims"), self.world.env["PATH"]))

    def link(self):
        """Run the clone in place."""
        write(next((self.root / "venv").glob("lib/*/site-packages")), {"clone.pth": str(self.clone / "src")})
        return self

    def release(self, version, files=None):
        made = commit(self.origin, package(version) | (files or {}), f"Release {version}")
        git(self.origin, "tag", "-a", "-m", version, f"v{version}")
        return made

    def start(self, *args, **env):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        argv = [self.python, "-Pm", "towpath", *map(str, args)]
        process = subprocess.Popen(argv, cwd=self.world.repo, env=self.env | env, text=True, **pipes)
        self.world.started.append(process)
        return process

    def towpath(self, *args, **env):
        return self.world.finish(self.start(*args, **env))

    def upgrade(self, *args, **env):
        return self.towpath("upgrade", "--json", *args, **env)

    def start_run(self, **env):
        return self.start("run", "--json", "--plan", self.world.plan(task("a", review="none")), **env)

    def run(self, **env):
        return self.world.finish(self.start_run(**env))

    def paste(self, command):
        done = subprocess.run(
            ["sh", "-c", command], cwd=self.world.repo, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, Done(done.returncode, done.stdout, done.stderr)
        return done.stdout

    @property
    def version(self):
        return self.paste(f"'{self.python}' -Pc 'import towpath; print(towpath.__version__)'").strip()

    def git(self, *args):
        return git(self.clone, *args)

    def all_of_the_owners(self):
        refs = self.git("for-each-ref", "refs/heads", "refs/stash")
        return contents(self.clone), refs, self.git("rev-parse", "HEAD"), self.git("ls-files", "--stage")


@pytest.fixture
def host(world):
    host, outside = Host(world), world.root / "outside"
    write(outside, {"sentinel": "keep me\n", "NOTES": "and me\n"})
    (host.clone / "link.local").symlink_to(outside)
    before = contents(outside)
    yield host
    assert contents(outside) == before
