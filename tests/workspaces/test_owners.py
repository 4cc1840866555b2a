"""The kinds of repository that owners have."""

import pytest

from support.repos import commit, git, make_repo, write
from towpath.git import Identity
from towpath.model.errors import Refused


def state_of(owner):
    files = [path for path in owner.rglob("*") if path.is_file() and "objects" not in path.parts]
    return {path: path.read_bytes() for path in files}


def test_the_owners_checkout_never_changes(bench_with):
    bench = bench_with({"a": "a", "b": "b"})
    write(bench.owner, {"a": "stashed"})
    git(bench.owner, "stash")
    git(bench.owner, "config", "core.splitIndex", "true")
    write(bench.owner, {"b": "edited", "untracked": "", ".git/index.lock": ""})
    before = state_of(bench.owner)
    assert bench.reset().sh("cat b; git stash list") == "b"
    bench.sh("git config user.name X; git config user.email x@x.invalid; echo x > a; git stash; touch c")
    bench.sh("git checkout -b main; git branch -D towpath/task; git gc --prune=now")
    assert bench.work() == {"c": "A"}
    bench.reset(bench.save())
    assert state_of(bench.owner) == before


def test_no_commit_yet(bench_with):
    bench = bench_with({})
    root = bench.repo.commit(bench.repo.empty_tree, [], "Start", Identity("O", "o@x.invalid"))
    assert bench.reset(root).sh("git status --porcelain; touch a") == ""
    assert bench.work() == {"a": "A"}


def test_a_linked_worktree_with_an_odd_path(tmp_path, bench_for):
    owner = make_repo(tmp_path / 'a "b\\\né%f', {"a": ""})
    git(owner, "worktree", "add", tmp_path / "linked")
    bench = bench_for(tmp_path / "linked").reset()
    assert bench.sh("git log --format=%s; touch b") == "Start the project"
    assert bench.work() == {"b": "A"}


@pytest.mark.parametrize(
    "options", [["--depth=1"], ["--sparse"], ["--sparse", "--filter=blob:none"]], ids=" ".join
)
def test_incomplete_clones(tmp_path, bench_for, options):
    origin = make_repo(tmp_path / "origin", {"a": "old", "deep/b": "b"})
    commit(origin, {"a": "new"})
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", *options, origin.as_uri(), "owner")
    git(tmp_path / "owner", "config", "index.sparse", "true")
    git(tmp_path / "owner", "config", "remote.origin.uploadpack", f"pwd >> {tmp_path}/asked; git-upload-pack")
    bench = bench_for(tmp_path / "owner").reset()
    assert bench.sh("git status --porcelain; cat deep/b") == "b"
    assert "+new" in bench.sh("git log -p; touch deep/c")
    assert bench.work() == {"deep/c": "A"}
    bench.sh("if git push origin HEAD; then exit 1; fi")
    if "--filter=blob:none" in options:
        assert (tmp_path / "asked").read_text() == f"{bench.owner}\n"


def test_lfs(tmp_path, bench_for):
    owner = make_repo(tmp_path / "owner", {".gitattributes": "*.bin filter=lfs -text\n"})
    git(owner, "lfs", "install", "--local", "--skip-repo")
    commit(owner, {"a.bin": "small", "b.bin": "kept"})
    before = state_of(owner)
    bench = bench_for(owner).reset()
    assert bench.sh("touch b.bin; git status --porcelain; cat a.bin") == "small"
    write(bench.path, {"a.bin": "large" * 50_000})
    assert bench.work() == {"a.bin": "M"}
    saved = bench.save()
    assert bench.repo.read(saved, "a.bin").endswith(b"size 250000\n")
    assert bench.reset().reset(saved).sh("cat a.bin") == "large" * 50_000
    assert state_of(owner) == before


@pytest.fixture
def with_submodules(tmp_path, bench_for):
    library = make_repo(tmp_path / "library", {"lib.py": "lib"})
    git(library, "submodule", "add", make_repo(tmp_path / "inner", {"in.py": "in"}), "inner")
    commit(library, {})
    owner = make_repo(tmp_path / "owner", {"a": ""})
    for name in ("libs/used", "unused"):
        git(owner, "submodule", "add", library, name)
    commit(owner, {})
    git(owner, "submodule", "update", "--init", "--recursive")
    git(owner, "submodule", "deinit", "-f", "unused")
    return bench_for(owner).reset()


def test_submodules(with_submodules, tmp_path):
    bench = with_submodules
    contents = "git status --porcelain; cat libs/used/lib.py libs/used/inner/in.py; ls unused"
    assert bench.sh(contents) == "libin"
    bench.sh("echo 1 > a; rmdir unused; cd libs/used; echo x > lib.py; touch junk; git commit -am Edit")
    git(bench.path / "libs/used", "config", "core.fsmonitor", f"touch {tmp_path}/ran")
    assert bench.work() == {"a": "M"}
    assert bench.reset().sh(contents) == "libin"
    assert not (tmp_path / "ran").exists()
    bench.sh("git rm -q unused")
    assert bench.work() == {".gitmodules": "M", "unused": "D"}


def test_a_submodule_commit_that_the_owner_lacks(with_submodules):
    bench = with_submodules
    git(bench.owner, "update-index", "--cacheinfo", f"160000,{'1' * 40},libs/used")
    git(bench.owner, "commit", "-m", "Move the library on")
    with pytest.raises(Refused, match="libs/used"):
        bench.reset(bench.repo.resolve("HEAD"))
