import subprocess

import pytest
import tomlkit

from support.repos import commit, git, make_repo
from support.world import Done


class Clone:
    """A checkout whose one commit is at its remote, `origin`."""

    def __init__(self, world):
        self.world, self.path, self.towpath, self.git = world, world.repo, world.towpath, world.git
        make_repo(self.path, {"README.md": "A project.\n"})
        self.remote = self.add_remote("origin")
        self.publish()

    def add_remote(self, name):
        path = self.world.root / f"{name}.git"
        git(self.world.root, "init", "-q", "--bare", "-b", "main", path)
        self.git("remote", "add", name, path)
        return path

    def commit(self, files, message="Change files"):
        return commit(self.path, files, message)

    def declare(self, **guards):
        return self.commit({"towpath.toml": tomlkit.dumps({"guards": guards})})

    def publish(self):
        self.git("push", "-q", "--no-verify", "origin", "main")

    def push(self, *args):
        argv = ["git", "push", *(args or ("origin", "main"))]
        done = subprocess.run(argv, cwd=self.path, env=self.world.env, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return Done(done.returncode, done.stdout, done.stderr)

    def guard(self, name, *flags):
        """One guard's result, by default on what is not yet published."""
        done = self.towpath(
            "guard", "run", "--json", "--only", name, *(flags or ("--range", "origin/main..HEAD"))
        )
        assert "guards" in done.json, done
        (result,) = done.json["guards"]
        assert done.status == (result["result"] in ("fail", "incomplete"))
        return result

    def found(self, name, *flags):
        return {(each["rule"], each["path"], each["line"]) for each in self.guard(name, *flags)["findings"]}


@pytest.fixture
def clone(world):
    return Clone(world)
