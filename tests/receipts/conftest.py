import json

import pytest

from support.repos import commit, git
from support.world import task

RECEIPTS = "+refs/towpath/*/receipts:refs/towpath/*/receipts"


class Clone:
    """Another machine, which has fetched a run's branch and its receipts and knows nothing else."""

    def __init__(self, world, done):
        self.world, self.branch, self.path = world, done.json["branch"], world.root / "clone"
        self.ref, self.state = f"refs/towpath/{done.json['run']}/receipts", world.root / "other-state"
        git(world.root, "clone", "-q", "--no-local", world.repo, self.path)
        self.git("fetch", "-q", "origin", RECEIPTS)

    def git(self, *args):
        return git(self.path, *args)

    def towpath(self, *args):
        return self.world.towpath(
            *args, cwd=self.path, env=self.world.env | {"TOWPATH_HOME": str(self.state)}
        )

    def verify(self, *flags):
        return self.towpath("verify", "--json", *flags)

    @property
    def dossier(self):
        return json.loads(self.git("show", f"{self.ref}:dossier.json"))

    def tamper(self, files):
        """Change the files of the record that was fetched first."""
        self.git("fetch", "-q", "origin", RECEIPTS)
        self.git("switch", "-q", "--detach", self.ref)
        self.git("update-ref", self.ref, commit(self.path, files))
        self.git("switch", "-q", "main")

    def forge(self, dossier):
        self.tamper({"dossier.json": json.dumps(dossier)})


@pytest.fixture
def clone(world):
    return lambda done: Clone(world, done)


@pytest.fixture
def two_tasks(world):
    done = world.project().build(task("a"), task("b", needs=["a"]))
    assert done.status == 0, done
    return done
