import os

import pytest

from support.repos import commit, git, write
from towpath.git import Identity


@pytest.mark.parametrize(
    "job",
    [
        "git commit --allow-empty -m Done",
        "touch a.txt a.log; mkdir out empty; touch out/x; git add -f a.log",
        "for d in src/__pycache__ .pytest_cache x.egg-info w/node_modules; do mkdir -p $d; touch $d/f; done",
        "mkdir env; touch env/pyvenv.cfg env/lib.py",
        "mkdir new; mkfifo new/.gitignore new/pipe",
        "rm -rf .git",
    ],
)
def test_no_work(bench, job):
    bench.sh(job)
    assert bench.work() == {}


@pytest.mark.parametrize(
    "then",
    [
        "true",
        "git checkout -b other; git add -A; git commit -m Work",
        "git add -A; git commit --amend -m Work",
        "git init -q app; cd app; git add -A; git commit -m Generated",
        "git init -q app; git init -q app/lib",
        "chmod 0 a.txt app/lib/c app/lib",
    ],
)
def test_the_files_are_the_work(bench, then):
    bench.sh(f"echo two > a.txt; rm -r src; mkdir -p app/lib; touch app/lib/c app/lib/c.log; {then}")
    assert bench.work() == bench.work() == {"a.txt": "M", "app/lib/c": "A", "src/b.py": "D"}


def test_files_and_folders_trade_places(bench):
    bench.sh("rm -r a.txt src; touch src; git init -q a.txt; cd a.txt; touch f; git add f; git commit -m F")
    assert bench.work() == {"a.txt": "D", "a.txt/f": "A", "src": "A", "src/b.py": "D"}


def test_an_edit_of_the_same_size_and_time(bench):
    bench.sh("cp -p a.txt a.log; echo two > a.txt; touch -r a.log a.txt")
    assert bench.work() == {"a.txt": "M"}


def test_odd_paths_modes_and_links(bench):
    names = ["-rf", "a b", "é'\"", "new\nline", "*", ":(top)x", "d [1]/x"]
    write(bench.path, dict.fromkeys([*names, ":odd\n.log"], "odd"))
    bench.sh("chmod +x a.txt; ln -s a.txt link")
    assert bench.work() == dict.fromkeys([*names, "link"], "A") | {"a.txt": "M"}
    saved = bench.save()
    bench.reset().reset(saved).sh("test -x a.txt; test -L link; test -f ./-rf")
    assert bench.work() == {}


@pytest.mark.parametrize("autocrlf", ["true", "input", "false"])
def test_only_changed_lines(bench_with, autocrlf):
    bench = bench_with({"dos": b"1\r\n2\r\n", "unix": b"1\n2\n", "wrong": b"1\r\n"})
    base = bench.repo.commit(
        bench.repo.write(bench.head, {".gitattributes": b"wrong text\n"}),
        [],
        "Base",
        Identity("O", "o@x.invalid"),
    )
    git(bench.owner, "config", "core.autocrlf", autocrlf)
    git(bench.owner, "config", "core.safecrlf", "true")
    bench.reset(base).sh("touch wrong")
    assert (b"\r" in (bench.path / "unix").read_bytes()) == (autocrlf == "true")
    write(
        bench.path, {name: (bench.path / name).read_bytes().replace(b"2", b"3") for name in ("dos", "unix")}
    )
    assert git(bench.owner, "diff", "--numstat", base, bench.workspace.snapshot()) == "1\t1\tdos\n1\t1\tunix"


def test_new_attributes_reach_unchanged_files(bench):
    bench.reset(commit(bench.owner, {".gitattributes": "*.txt eol=crlf\n"}))
    assert (bench.path / "a.txt").read_bytes() == b"one\r\n"


def test_the_owners_excludes_apply(bench_with):
    bench = bench_with({"a": ""})
    write(bench.owner, {".git/info/exclude": "notes\n", "../git/ignore": "*.swp"})
    assert bench.reset().sh("touch notes a.swp; XDG_CONFIG_HOME= HOME=$PWD git status --porcelain") == ""
    assert bench.work() == {}


def test_nothing_that_a_job_wrote_is_run(bench_with, tmp_path, monkeypatch):
    bench = bench_with({"tidy.sh": "#!/bin/sh\ntr a-z A-Z\n", ".gitattributes": "*.up filter=tidy\n"})
    git(bench.owner, "config", "filter.tidy.clean", "./tidy.sh")
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")
    bench.reset().sh("git init -q nested; touch nested/f; echo quiet > a.up")
    for folder in (".", "nested"):
        git(bench.path / folder, "config", "core.fsmonitor", bench.path / "tidy.sh")
    planted = ["tidy.sh", "git", "tr", ".git/hooks/post-index-change"]
    write(bench.path, dict.fromkeys(planted, f"#!/bin/sh\ntouch {tmp_path}/ran\n"))
    saved = bench.save()
    bench.reset(saved).reset()
    assert bench.repo.read(saved, "a.up") == b"QUIET\n"
    assert not (tmp_path / "ran").exists()
