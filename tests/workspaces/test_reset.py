import os
import random
import signal
import subprocess
import sys
import time

import pytest

from support.repos import commit, git, write
from towpath.model.errors import BadInput, Refused

TRACKED = {"a.txt", "src/b.py", ".gitignore"}


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_job_sees_an_ordinary_repository(bench_with, object_format):
    bench = bench_with({"a": "a"}, object_format=object_format)
    git(bench.owner, "tag", "-a", "-m", "One", "v1.0")
    bench.reset()
    assert bench.sh("git status --porcelain; git remote; git describe") == "v1.0"
    assert bench.sh("git branch --show-current; git rev-parse HEAD").split() == ["towpath/task", bench.head]
    bench.sh("echo b > b; git add b; git commit -m More; git fsck")
    assert bench.work() == {"b": "A"}


@pytest.mark.parametrize(
    "mess",
    [
        "mkdir out; touch out/x a.log new",
        "printf '*\\n' > src/.gitignore; touch src/conftest.py",
        "mkdir -p x/y; touch x/y/z; chmod 500 x/y; chmod 0 x; echo 2 > src/b.py; chmod 500 src .",
        "cp -p a.txt keep; echo two > a.txt; touch -r keep a.txt",
        "rm a.txt; mkdir a.txt; git init -q a.txt; git init -q src",
        "rm -r src a.txt; touch src; mkfifo a.txt .gitattributes",
        "chmod +x a.txt; git update-index --assume-unchanged a.txt; git config alias.x y",
        'rm -rf "$PWD"',
    ],
)
def test_nothing_of_the_last_job_is_left(bench, mess):
    bench.sh(mess)
    bench.reset()
    assert bench.files() == TRACKED
    assert bench.sh("cat a.txt src/b.py") == "one\nX = 1"
    assert bench.sh("git status --porcelain --ignored") == ""
    assert "alias" not in bench.sh("git config --list")


def test_links_are_removed_and_not_followed(bench, tmp_path):
    write(tmp_path, {"outside/b.py": "mine", "outside/more": "mine"})
    bench.sh(f"rm -rf src .git; for name in src .git link; do ln -s {tmp_path}/outside $name; done")
    assert bench.work() == {"link": "A", "src": "A", "src/b.py": "D"}
    assert bench.reset().files() == TRACKED
    assert [path.read_text() for path in (tmp_path / "outside").iterdir()] == ["mine", "mine"]


def test_unchanged_files_are_reused(bench):
    written = (bench.path / "a.txt").stat().st_ctime_ns
    bench.reset(commit(bench.owner, {"src/b.py": None, "c": "c"}))
    assert bench.files() == {"a.txt", "c", ".gitignore"}
    assert (bench.path / "a.txt").stat().st_ctime_ns == written


def test_no_stale_bytecode_or_make_output(bench_with):
    bench = bench_with({"m.py": "print(1)\n", "Makefile": "out:\n\tcat m.py > out\n"}).reset()
    check = f"touch -t 202001010000 m.py; {sys.executable} -c 'import m'; make -s; cat out"
    assert bench.sh(check) == "1\nprint(1)"
    assert bench.reset(commit(bench.owner, {"m.py": "print(2)\n"})).sh(check) == "2\nprint(2)"


def test_only_cargos_own_cache_is_spared(bench_with):
    bench = bench_with({"Cargo.toml": "", "other/a": ""}).reset()
    bench.sh("mkdir target other/target; touch target/CACHEDIR.TAG other/target/CACHEDIR.TAG")
    assert bench.work() == {"other/target/CACHEDIR.TAG": "A"}
    assert bench.reset().files() == {"Cargo.toml", "other/a", "target/CACHEDIR.TAG"}


def test_copies_are_fresh_and_never_work(bench):
    secrets = {".env": "key", "certs/a.pem": "", "src/local.cfg": "", "deep/er/x.key": ""}
    write(bench.owner, {**secrets, "src/b.py": "uncommitted"})
    copy = [".env", "certs/", "src", "**/*.key", ".absent"]
    assert bench.reset(copy=copy).files() == TRACKED | set(secrets)
    assert bench.sh("git status --porcelain; cat src/b.py") == "X = 1"
    bench.sh("echo edited > .env; touch .absent src/new.py; git add -f .env")
    assert bench.work() == {"src/new.py": "A"}
    assert bench.reset(copy=copy).sh("cat .env") == "key"


def test_a_copy_is_not_written_through_a_committed_link(bench, tmp_path):
    write(bench.owner, {"conf/secret": "key"})
    bench.sh(f"mkdir {tmp_path}/outside; ln -s {tmp_path}/outside conf")
    bench.reset(bench.save(), ["conf/secret"])
    assert list((tmp_path / "outside").iterdir()) == []


@pytest.mark.parametrize("entry", ["../x", "/x", "."])
def test_copies_come_from_inside_the_repository(bench, entry):
    with pytest.raises(BadInput, match="inside the repository"):
        bench.reset(copy=[entry])
    with pytest.raises(Refused, match="holds no work"):
        bench.workspace.snapshot()


CHURN = """
import sys
from pathlib import Path
from towpath.git import Repository
from towpath.workspaces import Workspace
workspace = Workspace(Repository.discover(Path(sys.argv[1])), Path(sys.argv[2]))
print(flush=True)
while True:
    for commit in sys.argv[3:]:
        workspace.reset(commit, "task")
        workspace.installed("true")
        (workspace.path / "junk").write_text("junk")
        workspace.snapshot()
"""


def test_reset_works_after_a_kill_at_any_instant(bench_with):
    files = {f"d{n % 7}/f{n}": "old" for n in range(150)}
    bench = bench_with(files)
    other = commit(bench.owner, dict.fromkeys(files, "new") | {"extra/f": ""})
    chance = random.Random(1)
    for _ in range(8):
        argv = [sys.executable, "-c", CHURN, bench.owner, bench.directory, other, bench.head]
        with subprocess.Popen(argv, stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            time.sleep(chance.uniform(0, 0.2))
            os.kill(child.pid, signal.SIGKILL)
        assert child.returncode == -signal.SIGKILL
        write(bench.directory, {"index.lock": "", "snapshot-index.lock": ""})
        assert {name: (bench.path / name).read_text() for name in bench.reset().files()} == files
        assert bench.work() == {}
