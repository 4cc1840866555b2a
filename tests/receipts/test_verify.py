import fcntl

import pytest

from support.long import only_long
from support.repos import commit, make_repo, write
from support.world import eventually, task

UNITTEST = "python -m unittest -v"
SUITE = """import unittest
class T(unittest.TestCase):
    def test_fine(self): pass
    def test_broken(self): self.fail()
"""


def standings(done):
    return [(each["standing"], *each["tasks"]) for each in done.json["commits"]]


def gaps(done):
    assert (done.status, done.json["verified"]) == (1, False), done
    return " ".join(done.json["gaps"])


def test_the_record_travels_without_secrets_and_the_branch_holds_none_of_it(world, clone):
    agent = {"kind": "command", "command": ["/bin/sh", str(world.scripts / "agent"), "hush-1"]}
    world.project(
        commands={"test": "echo all is well", "install": "true hush-2"},
        agents={"main": agent},
        notices={"command": "true hush-3"},
    )
    done = world.build(task("a"), task("b", needs=["a"]))
    other = clone(done)

    there = other.verify()

    assert (there.status, there.json["version"], there.json["run"]) == (0, 1, done.json["run"]), there
    assert standings(there) == [("covered", "a"), ("covered", "b")]
    assert there.json == world.towpath("verify", "--json").json
    assert other.towpath("report").out == world.towpath("report").out
    assert world.files(done.json["branch"]) == {"README.md", "a.txt", "b.txt"}
    everything = other.git("log", "-p", "--text", other.ref)
    assert "+all is well" in everything
    assert "hush" not in everything
    assert not other.state.exists()


def test_the_record_is_written_only_when_it_changed_and_then_on_top_of_the_last(world, two_tasks):
    ref = f"refs/towpath/{two_tasks.json['run']}/receipts"
    first = world.git("rev-parse", ref)
    assert world.resume().status == 0
    assert world.git("rev-parse", ref) == first

    world.towpath("tell", "b", "More, please")
    assert world.resume().status == 0
    assert world.git("rev-parse", f"{ref}^") == first


def test_a_lock_that_a_killed_git_left_does_not_lose_the_record(world, two_tasks):
    ref = f"refs/towpath/{two_tasks.json['run']}/receipts"
    world.git("update-ref", "-d", ref)
    write(world.repo, {f".git/{ref}.lock": ""})

    assert world.resume().status == 0
    assert "dossier.json" in world.files(ref)


@only_long
def test_commits_are_covered_by_their_content_and_not_by_their_ids(world, two_tasks, clone):
    other = clone(two_tasks)
    other.git("switch", "-q", other.branch)
    head = other.git("rev-parse", "HEAD")

    def after(*commands):
        other.git("reset", "-q", "--hard", head)
        for command in commands:
            commit(other.path, command) if isinstance(command, dict) else other.git(*command.split())
        return other.verify()

    reworded = after("rebase -q --force-rebase --signoff main", "commit -q --amend -m Other")
    assert (reworded.status, standings(reworded)) == (0, [("covered", "a"), ("covered", "b")]), reworded
    squashed = after("reset -q --soft main", "commit -q -m Both", {})
    assert (squashed.status, standings(squashed)) == (0, [("covered", "a", "b"), ("covered",)]), squashed

    added = after({"extra.txt": "x"})
    assert "added since" in gaps(added) and "test has no sound receipt" in gaps(added)
    assert standings(added) == [("covered", "a"), ("covered", "b"), ("uncovered",)]
    assert "added since" in gaps(after({"key.txt": "x"}, {"key.txt": None}))
    changed = after("rm -q README.md", "commit -q --amend --no-edit")
    assert "changed since" in gaps(changed) and "dropped" not in gaps(changed)
    assert "work of b" in gaps(after("reset -q --hard HEAD^"))
    assert "work of a" in gaps(after("rebase -q --onto main HEAD^"))
    side = after(
        {"key.txt": "x"}, "tag side", f"reset -q --hard {head}", "merge -q --no-ff -s ours side -m Side"
    )
    assert standings(side)[-1] == ("uncovered",)
    assert "base" in gaps(after("checkout -q --orphan new", "commit -q -m New", f"branch -M {other.branch}"))

    world.git("branch", "-D", other.branch)
    assert "is not here" in gaps(world.towpath("verify", "--json"))


def test_a_record_that_was_tampered_with_does_not_verify(world, two_tasks, clone):
    other = clone(two_tasks)
    sound = other.dossier
    key = sound["steps"][-1]["receipts"][0]
    output = sound["receipts"][key]["output"]

    def with_receipt(**fields):
        other.forge(sound | {"receipts": sound["receipts"] | {key: sound["receipts"][key] | fields}})
        return gaps(other.verify())

    assert "exited with 1" in with_receipt(status=1)
    assert "is incomplete: timed out" in with_receipt(incomplete="timed out")
    assert "another tree" in with_receipt(tree=sound["steps"][0]["tree"])
    assert "whole command" in with_receipt(command="true one_file")
    assert "results cannot be read" in with_receipt(results=output)
    other.forge(sound | {"receipts": {}})
    assert "is missing" in gaps(other.verify())
    other.tamper({f"outputs/{output}": "ok"})
    assert "output was altered" in gaps(other.verify())
    other.tamper({f"outputs/{output}": None})
    assert "output is missing" in gaps(other.verify())

    for forged, status, code in (
        (sound | {"format": 99}, 3, "record_too_new"),
        (sound | {"base": "--output=x"}, 1, "record_unusable"),
        ([], 1, "record_unusable"),
    ):
        other.forge(forged)
        refused = other.verify()
        assert (refused.status, refused.json["error"]["code"]) == (status, code)

    (blob,) = world.state.glob(f"*/blobs/{output}")
    blob.write_text("ok")
    assert "output was altered" in gaps(world.towpath("verify", "--json"))
    blob.unlink()
    assert world.towpath("verify").status == 0  # The copy in git is enough.


def test_what_failed_on_the_base_is_excused_only_as_far_as_the_base_shows_it(world, clone):
    world.project({"test_it.py": SUITE}, commands={"test": UNITTEST})
    done = world.build(task("a", verify="python -m unittest", refactor=True))
    assert done.status == 0, done
    other = clone(done)

    verified = other.verify()
    assert verified.status == 0, verified
    assert "test_broken" in verified.json["checks"][0]["detail"]
    assert "Already failing on the base" in other.towpath("report").out

    receipts = {key: receipt | {"status": 0} for key, receipt in other.dossier["receipts"].items()}
    other.forge(
        other.dossier | {"receipts": receipts, "on_base": {}, "flaky": other.dossier["already_failing"]}
    )
    assert "test_broken" in gaps(other.verify())


def test_a_flaky_check_is_covered_by_its_repeat(world, clone):
    done = world.project(commands={"test": f"! test -f a.txt || ! mkdir {world.shared}/once"}).build(
        task("a")
    )

    assert done.json["flaky"] == ["test"], done
    assert clone(done).verify().status == 0
    assert "Flaky" in world.towpath("report").out


@only_long
def test_after_undo_a_scoped_receipt_does_not_stand_in_for_the_head(world, clone):
    world.project(commands={"test": "true", "test_scoped": "true {paths}"})
    done = world.build(task("a"), task("b", needs=["a"]))
    assert world.towpath("verify").status == 0

    world.towpath("undo", "b", "--yes")

    undone = world.towpath("verify", "--json")
    assert "whole command" in gaps(undone)
    assert (standings(undone), undone.json["not_landed"]) == ([("covered", "a")], ["b"])
    assert clone(done).verify().json == undone.json


@only_long
def test_after_undo_a_rebuilt_commit_is_not_covered_until_it_is_checked(world):
    world.project(limits={"parallel": 1}).build(task("a"), task("b"))
    first = world.towpath("verify", "--json").json["commits"][0]["tasks"][0]

    world.towpath("undo", first, "--yes")
    assert "never checked" in gaps(world.towpath("verify", "--json"))

    assert world.resume().status == 0
    assert world.towpath("verify").status == 0


@only_long
def test_the_owners_commit_is_shown_as_theirs_once_adopted(world, two_tasks):
    world.git("switch", "-q", two_tasks.json["branch"])
    commit(world.repo, {"mine.txt": "x"}, "My own")
    world.git("switch", "-q", "main")
    assert "added since" in gaps(world.towpath("verify", "--json"))

    assert world.resume().status == 0

    verified = world.towpath("verify", "--json")
    assert (verified.status, standings(verified)[-1]) == (0, ("owner",)), verified
    assert "owner's own, and was not reviewed: My own" in world.towpath("report").out


def test_rerun_runs_the_checks_and_the_install_afresh_and_disturbs_nothing(world):
    log, broken = world.shared / "log", world.shared / "broken"
    test = f"echo test >> {log}; touch {world.repo}/escaped; test ! -e {broken}"
    world.project(commands={"install": f"echo install >> {log}", "test": test}).build(task("a"))

    def everything():
        return world.towpath("log", "--json").out, world.git("for-each-ref"), set(world.state.glob("*/*/"))

    before = everything()
    log.unlink()
    again = world.towpath("verify", "--rerun", "--json")
    assert (again.status, log.read_text().split()) == (0, ["install", "test"]), again

    broken.touch()
    assert "Run again, test exited with 1" in gaps(world.towpath("verify", "--rerun", "--json"))
    assert world.towpath("verify").status == 0
    assert everything() == before
    assert not (world.repo / "escaped").exists()


def test_an_interrupted_rerun_ends_its_check_and_leaves_nothing(world):
    slow, began = world.shared / "slow", world.shared / "began"
    world.project(commands={"test": f"test ! -e {slow} || flock {began} sleep 600"}).build(task("a"))
    slow.touch()
    verifying = world.start("verify", "--rerun")
    eventually(began.exists)

    verifying.terminate()

    assert world.finish(verifying).status == 130
    with began.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert not list(world.state.glob("*/rerun-*"))


def test_a_fetched_record_runs_no_command_without_consent(world, clone):
    log = world.shared / "log"
    other = clone(world.project(commands={"test": f"echo ran >> {log}"}).build(task("a")))
    log.unlink()
    writable = f'[sandbox]\nwritable = ["{world.shared}"]\n'
    write(other.path, {"towpath.toml": writable})

    refused = other.verify("--rerun")
    assert (refused.status, refused.json["error"]["code"], log.exists()) == (3, "consent_needed", False)

    assert other.verify("--rerun", "--trust").status == 0
    write(other.path, {"towpath.toml": f'{writable}[commands]\ntest = "echo ran >> {log}"\n'})
    assert other.verify("--rerun").status == 0
    assert log.read_text() == "ran\nran\n"
    assert other.towpath("status", "--json").json["error"]["code"] == "no_run"


def test_a_sha256_repository_works(world):
    make_repo(world.repo, {"README.md": "x"}, object_format="sha256")
    run = world.configure().build(task("a")).json["run"]
    world.resume()

    assert world.towpath("verify", run[-4:]).status == 0
    assert world.git("rev-list", "--count", f"refs/towpath/{run}/receipts") == "1"


@pytest.mark.parametrize("command", ["verify", "report"])
def test_with_no_run_it_says_how_to_fetch_one(world, command):
    done = world.project().towpath(command, "--json")

    assert (done.status, done.json["error"]["code"]) == (2, "no_run")
    assert done.json["error"]["fix"].startswith("git fetch")
