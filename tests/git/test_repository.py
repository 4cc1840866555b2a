import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.repos import commit, git, make_repo, write
from towpath.git import Identity, Repository
from towpath.model.errors import BadInput, Refused


def test_discovery_from_a_subfolder_and_a_linked_worktree(repo, tmp_path):
    assert Repository.discover(repo.root / "bin").root == repo.root
    git(repo.root, "worktree", "add", "-b", "side", tmp_path / "linked")
    linked = Repository.discover(tmp_path / "linked")
    assert (linked.root, linked.common_dir) == (tmp_path / "linked", repo.root / ".git")
    assert (repo.branch_name(), linked.branch_name()) == ("develop", "side")


@pytest.mark.parametrize("name", [".", "missing"])
def test_no_repository(tmp_path, name):
    with pytest.raises(BadInput) as caught:
        Repository.discover(tmp_path / name)
    assert caught.value.problem.code == "not_a_repository"


def test_a_new_repository_with_an_odd_name(tmp_path):
    repo = Repository.create(tmp_path / "-a 'b\né")
    assert repo.root == tmp_path / "-a 'b\né"
    assert repo.resolve("HEAD") is None
    assert repo.files(repo.empty_tree) == []
    assert not repo.is_dirty()


def test_a_detached_head_has_no_branch(repo):
    git(repo.root, "checkout", "--detach")
    assert repo.branch_name() is None


def test_any_text_can_be_resolved(repo):
    git(repo.root, "tag", "-a", "-m", "One", "v1")
    assert repo.resolve("v1") == git(repo.root, "rev-parse", "HEAD")
    texts = ["", "--all", "^HEAD", "HEAD..HEAD", "a\0b", "@{u}", "HEAD:a.txt", "nope", "0" * 40]
    assert [text for text in texts if repo.resolve(text)] == []


def test_variables_from_a_hook_are_dropped(repo, tmp_path, monkeypatch):
    other = make_repo(tmp_path / "other", {"x": "x"})
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other / ".git/index"))
    found = Repository.discover(repo.root)
    assert found.files("HEAD") == ["a.txt", "bin/run"]
    assert not found.is_dirty()


def test_identity_is_never_guessed(repo, monkeypatch):
    monkeypatch.setenv("EMAIL", "guess@example.invalid")
    git(repo.root, "config", "user.name", "Ownér")
    assert repo.identity() is None
    git(repo.root, "config", "user.email", "o@example.invalid")
    assert Repository.discover(repo.root).identity() == Identity("Ownér", "o@example.invalid")


def test_looking_leaves_the_index_alone(repo):
    index = (repo.root / ".git/index").read_bytes()
    os.utime(repo.root / "a.txt", (1, 1))
    assert not repo.is_dirty()
    write(repo.root, {"new": ""})
    assert repo.is_dirty()
    assert (repo.root / ".git/index").read_bytes() == index


def test_ignored_files(repo):
    commit(repo.root, {".gitignore": ".env\nnode_modules/\n"})
    write(repo.root, {".env": "", "node_modules/a/b.js": "", "api/.env": "", "untracked": ""})
    assert repo.ignored_files() == [".env", "api/.env", "node_modules/"]


def test_refs_compare_and_swap(repo):
    first, second, ref = repo.resolve("HEAD"), commit(repo.root, {}), "refs/towpath/r1/a"
    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(lambda _: repo.set_ref(ref, first, ""), range(4))) == 1
    assert not repo.set_ref(ref, second, second)
    assert repo.set_ref(ref, second, first)
    assert repo.refs("refs/towpath/r") == {ref: second}
    assert repo.refs("refs/towpath/x") == {}
    repo.delete_ref(ref)
    assert repo.refs("refs/towpath/") == {}


def test_only_our_stale_locks_are_removed(repo):
    head = repo.resolve("HEAD")
    for name in ("towpath/run", "theirs"):
        write(repo.common_dir, {f"refs/heads/{name}.lock": ""})
        os.utime(repo.common_dir / f"refs/heads/{name}.lock", (1, 1))
    assert repo.set_ref("refs/heads/towpath/run", head, "")
    with pytest.raises(Refused, match=r"theirs\.lock") as caught:
        repo.set_ref("refs/heads/theirs", head, "")
    assert caught.value.problem.code == "git_failed"


def test_a_branch_is_checked_out_in_any_worktree_and_during_a_rebase(repo, tmp_path):
    git(repo.root, "branch", "towpath/run")
    assert not repo.is_checked_out("towpath/run")
    git(repo.root, "worktree", "add", tmp_path / "linked", "towpath/run")
    assert repo.is_checked_out("towpath/run")
    commit(tmp_path / "linked", {"b": "b"})
    git(tmp_path / "linked", "-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD~")
    assert git(tmp_path / "linked", "branch", "--show-current") == ""
    assert repo.is_checked_out("towpath/run")
