import subprocess

import pytest

from support.repos import isolate, make_repo
from towpath.git import Identity, Repository
from towpath.workspaces import Workspace


class Bench:
    """One workspace, used as the engine uses it, but through a new object each time, as after a crash."""

    def __init__(self, owner, directory):
        self.owner, self.directory = owner, directory
        self.repo = Repository.discover(owner)
        self.head = self.repo.resolve("HEAD")
        self.path = self.workspace.path

    @property
    def workspace(self):
        return Workspace(self.repo, self.directory)

    def reset(self, commit=None, copy=()):
        self.base = commit or self.head
        self.workspace.reset(self.base, "towpath/task", copy)
        return self

    def sh(self, script):
        script = script.replace("git commit", "git -c user.name=Coder -c user.email=c@towpath.invalid commit")
        done = subprocess.run(["sh", "-ec", script], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def work(self):
        changes = self.repo.changes(self.base, self.workspace.snapshot())
        return {change.path: change.status for change in changes}

    def save(self):
        author = Identity("Coder", "coder@towpath.invalid")
        return self.repo.commit(self.workspace.snapshot(), [self.base], "Work", author)

    def prepare(self, install, commit=None, copy=()):
        """Reset, and install if that is needed. Returns whether it was."""
        needed = self.reset(commit, copy).workspace.needs_install(install)
        if needed:
            self.sh(install)
            self.workspace.installed(install)
        return needed

    def files(self):
        paths = (path.relative_to(self.path) for path in self.path.rglob("*") if not path.is_dir())
        return {str(path) for path in paths if path.parts[0] != ".git"}


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture
def bench_for(tmp_path):
    return lambda owner: Bench(owner, tmp_path / "state" / "3")


@pytest.fixture
def bench_with(tmp_path, bench_for):
    return lambda files, **options: bench_for(make_repo(tmp_path / "owner", files, **options))


@pytest.fixture
def bench(bench_with):
    return bench_with({"a.txt": "one\n", "src/b.py": "X = 1\n", ".gitignore": "*.log\nout/\n"}).reset()
