"""A clone only goes forward, and loses no byte."""

import pytest

from support.long import only_long
from support.night import WORK, code
from support.repos import commit, write
from support.world import awaits, eventually


def test_a_stale_shallow_clone_goes_forward_with_its_edits_and_stash_and_the_new_doctor_speaks(host):
    host.link().release("1.1.0")
    host.release("1.2.0")
    write(host.clone, {"NOTES": "stashed\n"})
    host.git("stash")
    write(host.clone, {"NOTES": "edited\n", "new": "untracked\n"})

    done = host.towpath("upgrade")

    assert (done.status, done.out.splitlines()[-1]) == (0, "towpath: ok 1.2.0"), done
    assert host.git("show", "stash:NOTES") == "stashed"
    assert [(host.clone / name).read_text() for name in ("NOTES", "new")] == ["edited\n", "untracked\n"]


def test_a_diverged_clone_is_left_alone_and_the_commands_keep_its_commit(host):
    host.link().release("1.1.0")
    own = commit(host.clone, {"mine": "mine\n"})
    before = host.all_of_the_owners()

    refused = host.upgrade()

    assert code(refused) == (3, "upgrade_diverged"), refused
    assert host.all_of_the_owners() == before
    host.paste(refused.json["error"]["fix"])
    assert (host.version, host.git("show", "HEAD:mine")) == ("1.1.0", "mine")
    assert host.git("branch", "--contains", own)


@pytest.mark.parametrize("path", ["NOTES", "is ignored.local"])
def test_a_file_in_the_way_is_never_overwritten_and_the_commands_stash_it(host, path):
    write(host.origin, {path: "theirs\n"})
    host.link().git("-C", host.origin, "add", "--force", path)
    host.release("1.1.0")
    host.git("config", "merge.autoStash", "true")
    write(host.clone, {path: "mine\n"})
    before = host.all_of_the_owners()

    refused = host.upgrade()

    assert code(refused) == (3, "upgrade_conflict"), refused
    assert host.all_of_the_owners() == before
    host.paste(refused.json["error"]["fix"])
    assert host.version == "1.1.0"
    assert "+mine" in host.git("stash", "show", "--include-untracked", "--patch")


@only_long
def test_a_pin_holds_until_a_branch_is_followed_again(host):
    host.link().release("1.1.0")
    host.release("1.2.0")
    oldest = host.git("-C", host.origin, "rev-parse", "v1.0.0~")

    assert host.upgrade("--to", "v1.1.0").json["doctor"]["towpath"] == "1.1.0"
    assert {"pinned": True, "changed": False}.items() <= host.upgrade().json.items()
    assert host.upgrade("--to", oldest[:9]).json["after"] == oldest
    assert code(host.upgrade("--to", "v7")) == code(host.upgrade("--to=--all")) == (2, "bad_ref")
    own = commit(host.clone, {"mine": "on no branch\n"})
    refused = host.upgrade("--to", "main")
    assert code(refused) == (3, "upgrade_diverged")
    host.paste(refused.json["error"]["fix"])
    assert (host.version, host.git("branch", "--show-current")) == ("1.2.0", "main")
    assert host.git("branch", "--contains", own)


def test_a_live_run_in_any_state_directory_holds_it_and_a_dead_one_does_not(host, world):
    host.link().release("1.1.0")
    world.script("coder", awaits("go"), WORK)
    driver = host.start_run()
    eventually(lambda: world.turns)
    elsewhere = {"TOWPATH_HOME": str(world.root / "other state")}

    assert (code(host.upgrade(**elsewhere)), host.version) == ((3, "installation_busy"), "1.0.0")
    driver.kill()
    driver.communicate()
    assert host.upgrade(**elsewhere).json["changed"]

    world.release("go")
    assert host.towpath("resume").status == 0
    assert [world.events(kind)[0]["version"] for kind in ("RunStarted", "RunResumed")] == ["1.0.0", "1.1.0"]


def test_two_at_once_upgrade_once(host, world):
    host.link().release("1.1.0")
    both = [world.finish(each) for each in [host.start("upgrade", "--json") for _ in range(2)]]

    assert sorted((done.status, done.json["changed"]) for done in both) == [(0, False), (0, True)]
