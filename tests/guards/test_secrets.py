import hashlib
import shutil

import pytest

from support.keys import token
from support.repos import git, isolate, make_repo, write
from towpath.git import Repository
from towpath.guards import allowed, push
from towpath.guards.content import WINDOW
from towpath.model.guards import Guards, Sealed

RULE = "github-token"


def test_a_key_that_was_removed_again_is_historical_and_never_shown(clone):
    added = clone.commit({"old.py": f"\nKEY = '{token(1)}'\n", "new.py": token(2)})
    clone.commit({"old.py": None})
    findings = clone.guard("secrets")["findings"]
    assert {(f["commit"], f["path"], f["line"], f["current"]) for f in findings} == {
        (added, "old.py", 2, False),
        (added, "new.py", 1, True),
    }
    done = clone.towpath("guard", "run", "--range", "origin/main..")
    assert done.status == 1 and "old.py:2" in done.out and "sealed: not configured" in done.out
    assert token(1)[4:] not in f"{done}{findings}"


def test_every_kind_of_content_is_read(clone):
    clone.commit(
        {
            ".gitattributes": "hidden -diff\n",
            "hidden": token(1),
            "binary": b"\0\xff\xfe" + token(2).encode() + b"\0",
            "little": f"one\n{token(3)}".encode("utf-16"),
            "big": f"one\ntwo\n{token(4)}".encode("utf-16-be"),
            '-odd "name"\n': token(5),
            "long": b"\n" * (WINDOW - 20) + token(6).encode() + b"\n" * 100,
            f"{token(7)}.txt": "The name is the key.",
        }
    )
    assert {(path, line) for _, path, line in clone.found("secrets")} == {
        ("hidden", 1),
        ("binary", 1),
        ("little", 2),
        ("big", 3),
        ('-odd "name"\n', 1),
        ("long", WINDOW - 19),
        (f"[{RULE} removed].txt", None),
    }


def test_merges_messages_and_tags_are_read(clone):
    clone.git("switch", "-qc", "side")
    clone.commit({"side": "1"})
    clone.git("switch", "-q", "main")
    worded = clone.commit({"main": "1"}, f"Subject\n\n{token(1)}")
    clone.git("merge", "-q", "--no-commit", "side")
    merge = clone.commit({"only-in-merge": token(2)})
    clone.git("tag", "-am", token(3), "v1")
    findings = clone.guard("secrets", "--range", "origin/main..v1")["findings"]
    assert {(f["commit"], f["path"], f["line"]) for f in findings} == {
        (worded, None, 3),
        (merge, "only-in-merge", 1),
        (clone.git("rev-parse", "v1"), None, 1),
    }


def test_lfs_content_is_read_or_the_scan_is_incomplete(clone):
    clone.git("lfs", "install", "--local", "--skip-repo")
    clone.git("lfs", "track", "*.bin")
    clone.commit({"model.bin": f"weights\n{token()}\n"})
    assert hashlib.sha256(f"weights\n{token()}\n".encode()).hexdigest() in clone.git("show", "HEAD:model.bin")
    assert clone.found("secrets") == {(RULE, "model.bin", 2)}
    shutil.rmtree(clone.path / ".git/lfs/objects")
    result = clone.guard("secrets")
    assert (result["result"], result["gaps"][0]["fix"]) == ("incomplete", "git lfs fetch --all")


@pytest.mark.parametrize("damaged", ["HEAD:data", "HEAD~:folder"])
@pytest.mark.parametrize("keep", [None, 30])
def test_a_lost_or_cut_object_is_incomplete(clone, damaged, keep):
    clone.commit({"folder/file": "1"})
    clone.commit({"folder/file": "2", "data": "".join(map(str, range(5000)))})
    name = clone.git("rev-parse", damaged)
    file = clone.path / ".git/objects" / name[:2] / name[2:]
    content = file.read_bytes()
    file.unlink()
    if keep:
        file.write_bytes(content[:keep])
    assert clone.guard("secrets")["result"] == "incomplete"


def test_only_what_that_destination_has_is_skipped(clone):
    clone.commit({"old": token()})
    clone.publish()
    clone.commit({"new": "fine"})
    result = clone.guard("secrets", "--remote", "origin")
    assert (result["result"], [each["path"] for each in result["published"]]) == ("pass", ["old"])
    clone.git("remote", "set-url", "--push", "origin", clone.add_remote("fresh"))
    for remote in ("fresh", "origin"):
        assert clone.found("secrets", "--range", "origin/main..HEAD", "--remote", remote) == {
            (RULE, "old", 1)
        }


def test_a_test_key_is_allowed_once_and_by_blob(clone):
    clone.commit({"fixture": token(1)})
    advice = clone.towpath("guard", "run").out.splitlines()[-1].partition(": towpath ")[2].split()
    assert clone.towpath(*advice, env=clone.world.env | {"TOWPATH_RUN": "r"}).status == 3
    assert clone.towpath(*advice).status == 0
    clone.commit({"fixture": None, "moved": token(1), "other": token(1) + "\n"})
    assert clone.found("secrets") == {(RULE, "other", 1)}
    assert clone.git("status", "--porcelain") == ""
    assert clone.towpath("guard", "allow", "--revoke", "HEAD:moved", "--json").json["allowed"] == []


def test_staged_reads_the_index_and_leaves_it_alone(clone):
    write(clone.path, {"staged": token(1), "unstaged": token(2)})
    clone.git("add", "staged")
    write(clone.path, {"staged": "clean now"})
    index = (clone.path / ".git/index").read_bytes()
    assert clone.found("secrets", "--staged") == {(RULE, "staged", 1)}
    assert (clone.path / ".git/index").read_bytes() == index


def test_staged_works_before_the_first_commit_and_with_sha256(world):
    make_repo(world.repo, {}, object_format="sha256")
    assert world.towpath("guard", "run", "--staged").status == 0
    write(world.repo, {"first": token()})
    world.git("add", "first")
    assert world.towpath("guard", "run", "--staged").status == 1


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (("--range", "nowhere..HEAD"), "bad_range"),
        (("--range", "HEAD...HEAD"), "bad_range"),
        (("--range=--all",), "bad_range"),
        (("--only", "secret"), "unknown_guard"),
        (("--remote", "orign"), "unknown_remote"),
        (("--staged", "--remote", "origin"), "bad_usage"),
        (("--pre-push",), "bad_push_input"),
    ],
)
def test_bad_input(clone, flags, code):
    done = clone.towpath("guard", "run", "--json", *flags)
    assert (done.status, done.json["error"]["code"]) == (2, code)


def test_a_receipt_is_for_one_push(clone, monkeypatch):
    isolate(monkeypatch, clone.world.home)
    repo, policy, refs = Repository.discover(clone.path), Guards(), {"refs/heads/x": clone.commit({"a": "1"})}
    receipt = push.inspect(repo, policy, refs, "origin")
    assert push.authorises(receipt, repo, policy, refs, "origin")
    assert not push.authorises(receipt, repo, Guards(sealed=Sealed(paths=("b",))), refs, "origin")
    with monkeypatch.context() as upgraded:
        upgraded.setattr(push, "SCANNER", "next")
        assert not push.authorises(receipt, repo, policy, refs, "origin")
    later = {"refs/heads/x": clone.commit({"a": token()})}
    assert not push.authorises(receipt, repo, policy, later, "origin")
    clone.git("remote", "set-url", "origin", clone.add_remote("other"))
    assert not push.authorises(receipt, repo, policy, refs, "origin")

    refused = push.inspect(repo, policy, later, "origin")
    assert not push.authorises(refused, repo, policy, later, "origin")
    allowed.allow(repo, [key.blob for key in refused.keys])
    assert push.authorises(push.inspect(repo, policy, later, "origin"), repo, policy, later, "origin")
    assert not push.inspect(repo, policy, {"refs/heads/x": "1" * 40}, "origin").passed


def test_a_tag_of_a_blob_is_read(clone):
    write(clone.path, {"loose": token()})
    git(clone.path, "tag", "key", clone.git("hash-object", "-w", "loose"))
    assert clone.found("secrets", "--range", "key") == {(RULE, None, 1)}
