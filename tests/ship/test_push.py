import subprocess

import pytest

from support.long import only_long
from support.repos import commit, git, isolate, make_repo, write
from support.world import task, writes
from towpath.git import Repository
from towpath.guards.push import inspect
from towpath.guards.sending import push
from towpath.model.errors import Failed, Refused
from towpath.model.guards import Guards, Sealed

KEY = "ghp_" + "R7kQ2mXv9LpT4wZc8NbH3yJd6FsA1eUg5oVi"


def ship(world, *flags):
    return world.towpath("ship", "--json", *flags)


def standings(done):
    assert done.status == 0, done
    return [each["standing"] for each in done.json["commits"]]


def test_nothing_leaves_until_asked_and_then_a_clone_can_verify(world, github, host, tmp_path):
    hosted = host()
    world.git("tag", "-am", "Private", "private")
    world.git("config", "push.followTags", "true")
    run = world.build(task("a")).json
    assert (hosted.tip(run["branch"]), github.requests) == (None, [])

    done = ship(world, "--ship", "push")
    assert (done.status, done.json["shipping"]["pushed"]) == (0, run["head"]), done
    refs = hosted.git("for-each-ref", "--format=%(refname)").split()
    assert refs == ["refs/heads/main", f"refs/heads/{run['branch']}", f"refs/towpath/{run['run']}/receipts"]
    assert github.requests == []
    assert f"Outbound: git push {hosted.path} {run['head']}:" in world.towpath("log").out

    git(tmp_path, "clone", "-q", hosted.path, "clone")
    git(tmp_path / "clone", "fetch", "-q", "origin", "refs/towpath/*:refs/towpath/*")
    assert standings(world.towpath("verify", "--json", cwd=tmp_path / "clone")) == ["covered"]


def test_shipping_that_did_not_happen_is_failed_and_stays_on_the_record(world, tmp_path):
    world.project()
    done = world.build(task("a"), flags=("--ship", "push"))
    assert (done.status, done.json["state"], done.json["error"]["code"]) == (3, "failed", "no_remote")
    assert any("no remote" in note for note in done.json["notes"])

    git(tmp_path, "init", "-q", "--bare", "elsewhere.git")
    world.git("remote", "add", "backup", tmp_path / "elsewhere.git")
    again = ship(world).json
    assert (again["state"], [each["code"] for each in again["shipping"]["failures"]]) == (
        "done",
        ["no_remote"],
    )
    assert git(tmp_path / "elsewhere.git", "rev-parse", again["branch"]) == again["head"]


def test_a_key_that_the_owner_added_and_removed_stops_the_push(world, host):
    hosted = host()
    branch = world.build(task("a")).json["branch"]
    world.git("switch", "-q", branch)
    commit(world.repo, {"key.txt": KEY})
    commit(world.repo, {"key.txt": None})
    done = ship(world)
    assert (done.status, done.json["state"], done.json["error"]["code"]) == (1, "failed", "guard_failed")
    assert "key.txt" in done.json["error"]["message"] and KEY not in done.out + done.err
    assert hosted.tip(branch) is None


def test_old_test_keys_are_one_reserved_decision_that_is_remembered(world, host):
    hosted = host()
    commit(world.repo, {"one.txt": KEY, "two.txt": f"key = {KEY}\n"})
    done = world.build(task("a"), flags=("--ship", "push", "--unattended"))
    assert (done.status, len(done.json["decisions"])) == (4, 1), done
    assert ship(world).status == 4 and hosted.tip(done.json["branch"]) is None
    world.answer("d1a")
    assert world.resume().status == 0 and hosted.tip(done.json["branch"])

    hosted.git("branch", "-D", done.json["branch"])
    later = world.build(task("b"), flags=("--ship", "push"))
    assert (later.status, later.json["decisions"]) == (0, [])


def test_the_push_needs_a_current_receipt_and_never_forces(tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path)
    repo, policy = Repository.discover(make_repo(tmp_path / "repo", {"a": "1"})), Guards()
    there, other = (str(tmp_path / name) for name in ("there.git", "other.git"))
    for bare in (there, other):
        git(tmp_path, "init", "-q", "--bare", bare)
    old = {"refs/heads/x": repo.resolve("HEAD")}
    new = {"refs/heads/x": commit(repo.root, {"a": "2"})}
    receipt, stricter = inspect(repo, policy, new, there), Guards(sealed=Sealed(text=("x",)))
    for stale in ((policy, old, there), (policy, new, other), (stricter, new, there)):
        with pytest.raises(Failed):
            push(repo, *stale, receipt, str)
    assert git(there, "for-each-ref") == git(other, "for-each-ref") == ""
    push(repo, policy, new, there, receipt, str)
    with pytest.raises(Refused, match="non-fast-forward"):
        push(repo, policy, old, there, inspect(repo, policy, old, there), str)
    assert git(there, "rev-parse", "x") == new["refs/heads/x"]


def test_lfs_content_goes_with_the_branch(world, host):
    hosted = host({".gitattributes": "*.bin filter=lfs -text\n"})
    world.git("lfs", "install", "--local", "--skip-repo")
    world.git("remote", "set-url", "origin", hosted.path.as_uri())
    world.script("coder", writes({"data.bin": "large content"}))
    done = world.build(task("a"), flags=("--ship", "push"))
    assert done.status == 0, done
    assert [path.read_text() for path in hosted.path.glob("lfs/objects/*/*/*")] == ["large content"]


@only_long
def test_a_moved_target_is_merged_checked_and_signed(world, host, tmp_path):
    hosted, key = host(), tmp_path / "key"
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key], check=True)
    (tmp_path / "signers").write_text(f"* {key.with_suffix('.pub').read_text()}")
    for name, value in {"commit.gpgsign": "yes", "gpg.format": "ssh", "user.signingkey": "missing"}.items():
        world.git("config", name, value)
    theirs, before = hosted.push("main", {"theirs.txt": ""}), world.git("rev-parse", "origin/main")
    done = world.build(task("a"), flags=("--ship", "push"))
    assert (done.json["error"]["code"], hosted.tip(done.json["branch"])) == ("signing_failed", None)

    world.git("config", "user.signingkey", key)
    checks, head = len(world.events("CheckEnded")), ship(world).json["head"]
    signers = f"gpg.ssh.allowedSignersFile={tmp_path / 'signers'}"
    assert hosted.git("-c", signers, "log", "--format=%G?", f"main..{head}").split() == ["G", "G"]
    assert hosted.git("rev-parse", f"{head}^2") == theirs
    assert world.git("rev-parse", "origin/main") == before
    receipts = [event["receipt"] for event in world.events("CheckEnded")]
    assert len(receipts) == checks and receipts[-1]["tree"] == hosted.git("rev-parse", f"{head}^{{tree}}")
    assert standings(world.towpath("verify", "--json")) == ["covered", "merge"]
    assert ship(world).json["head"] == head


@only_long
def test_a_conflict_is_a_decision_and_published_work_is_reverted_to_resolve_it(world, host):
    hosted = host({"shared.txt": "old\n"})
    world.script("coder.a", writes({"shared.txt": "ours\n"}))
    world.script("coder.a.2", "grep -q '^<<<<<<<' shared.txt", writes({"shared.txt": "both\n"}))
    first = world.build(task("a"), task("b"), flags=("--ship", "push")).json
    hosted.push("main", {"shared.txt": "theirs\n"})
    waiting = ship(world)
    assert waiting.status == 4 and "shared.txt" in waiting.json["decisions"][0]["question"]
    world.answer("d1a")
    done = world.resume()
    assert done.status == 0, done
    assert hosted.git("show", f"{first['branch']}:shared.txt") == "both"
    assert hosted.git("merge-base", first["head"], first["branch"]) == first["head"]
    assert standings(world.towpath("verify", "--json"))[2:] == ["revert", "merge", "covered"]


def test_a_clean_merge_that_fails_the_checks_gets_a_task(world, host):
    hosted = host(commands={"test": "test ! -e a.txt || test ! -e theirs.txt || test -e glue.txt"})
    hosted.push("main", {"theirs.txt": ""})
    world.script("coder", "case $TOWPATH_TASK in a) echo > a.txt ;; *) echo > glue.txt ;; esac")
    done = world.build(task("a"), flags=("--ship", "push", "--unattended"))
    assert (done.status, done.json["decisions"][0]["answered_by"]) == (0, "agent-default"), done
    assert {"a.txt", "theirs.txt", "glue.txt"} <= world.files(hosted.tip(done.json["branch"]))


@only_long
def test_undo_reverts_what_is_published_and_commits_pushed_by_others_are_kept(world, host):
    hosted = host()
    first = world.build(task("a"), task("b"), flags=("--ship", "push")).json
    theirs = hosted.push(first["branch"], {"theirs.txt": ""})
    assert world.towpath("undo", "a", "--yes").status == 0
    world.towpath("skip", "a")
    done = world.resume()
    assert done.states == {"a": "skipped", "b": "landed"} and done.status == 0, done
    assert world.files(hosted.tip(first["branch"])) == {"README.md", "b.txt", "theirs.txt"}
    assert hosted.git("merge-base", theirs, first["branch"]) == theirs
    assert sorted(standings(world.towpath("verify", "--json"))) == ["covered", "merge", "revert", "reverted"]


def test_direct_pushes_one_merge_and_its_tag_even_if_killed_as_it_lands(world, host):
    hosted = host()
    run, base = world.build(task("a")).json, hosted.tip("main")
    hook = hosted.path / "hooks/post-receive"
    pid = world.root / "pid"
    hook.write_text(f"#!/bin/sh\nrm $0\nuntil [ -s {pid} ]; do sleep 0.02; done\nkill -9 $(cat {pid})\n")
    hook.chmod(0o755)
    driver = world.start("ship", "--ship", "direct")
    pid.write_text(str(driver.pid))
    assert world.finish(driver).status == -9
    done, tag = world.resume(), f"run-{run['run']}"
    assert (done.json["shipping"]["merged"], done.json["shipping"]["tag"]) == (hosted.tip("main"), tag), done
    assert hosted.git("log", "-1", "--format=%P", "main").split() == [base, run["head"]]
    assert (hosted.git("cat-file", "-t", tag), hosted.git("rev-parse", f"{tag}^{{}}")) == (
        "tag",
        hosted.tip("main"),
    )
    assert (world.git("rev-parse", "main"), hosted.tip(run["branch"])) == (base, None)
    assert hosted.git("for-each-ref", "refs/towpath")
    assert world.towpath("undo", "a", "--yes", "--json").json["error"]["code"] == "already_published"


def test_the_log_has_every_time_that_git_reached_the_remote(world, host):
    hosted, reached = (
        host(ship={"stamp": {"version": ["VERSION"]}}, files={"VERSION": "1.0.0\n"}),
        world.root / "reached",
    )
    hosted.push("main", {"theirs.txt": "meanwhile"})
    spy = (
        f"#!/bin/sh\nfor word; do case $word in ls-remote|fetch|push) echo $word >> {reached};; esac; done\n"
    )
    write(world.root / "spy", {"git": f'{spy}exec {world.root}/bin/git "$@"\n'})
    world.env["PATH"] = f"{world.root}/spy:{world.env['PATH']}"
    assert world.build(task("a"), flags=("--ship", "direct")).status == 0
    logged = [event["call"].split()[1] for event in world.events("CallMade")]
    assert logged == reached.read_text().split() and {"ls-remote", "fetch", "push"} == set(logged)
