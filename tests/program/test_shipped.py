import subprocess

import pytest

from support.github_server import GitHubServer
from support.long import only_long
from support.night import code
from support.programme import GOAL, feature, milestone, program, roadmap
from support.world import result, writes

SETTINGS = {"commands": {}, "plan_review": {"lanes": []}, "limits": {"parallel": 1}}


@pytest.fixture
def hosted(world):
    """A program of two milestones, in a project on GitHub."""
    with GitHubServer(world.root / "github") as server:
        world.env |= server.env
        files = {"package.json": '{"version": "1.0.0"}\n'}
        program(world.project(files, ship={"poll_seconds": 0.05}, **SETTINGS))
        world.script("roadmap", result(roadmap("book", milestone("list", covers=["list", "cancel"]))))
        yield server.host(world.repo)


def run(world, mode):
    return world.towpath("run", GOAL, "--unattended", "--json", "--ship", mode)


def test_each_milestone_has_its_own_pull_request_and_the_next_builds_from_the_target(world, hosted):
    first = run(world, "pr")
    assert code(first) == (4, "milestone_unmerged"), first
    assert (code(world.resume()), hosted.git("tag"), len(first.tasks)) == (code(first), "", 1)
    hosted.merge(hosted.pulls[1], "squash")
    merged = hosted.tip("main")
    hosted.push("main", {"theirs.txt": "Meanwhile.\n"})

    second = world.resume()
    name = second.json["run"]
    assert (second.status, second.json["base"]) == (0, hosted.tip("main")), second
    assert hosted.git("rev-parse", f"run-{name}-m1^{{commit}}") == merged
    assert hosted.pulls[2].branch == second.json["branch"] == f"{first.json['branch']}-m2"
    body = hosted.pulls[2].body
    assert hosted.pulls[2].title.startswith("Can list") and "1 of 1 task landed. The receipts cover" in body
    assert "Final review" in body and "tests/*.sh" in body

    hosted.merge(hosted.pulls[2])
    done = world.resume()
    assert [(each["state"], each["tag"]) for each in done.json["milestones"]] == [
        ("shipped", f"run-{name}-m{number}") for number in (1, 2)
    ]
    assert (world.towpath("verify").status, world.towpath("verify", f"{name}-m1").status) == (0, 0)
    assert hosted.git("for-each-ref", f"refs/towpath/{name}-m1/receipts")


@only_long
def test_direct_merges_need_nobody_and_each_is_stamped_signed_and_held_to_the_earlier_tests(world, hosted):
    world.configure(**SETTINGS | {"ship": {"stamp": {"version": ["package.json"]}}})
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key := world.root / "key"], check=True)
    for name, value in {"commit.gpgsign": "yes", "gpg.format": "ssh", "user.signingkey": str(key)}.items():
        world.git("config", name, value)
    bends = writes({"commands/book.sh": "exit 1\n", "tests/book.sh": "true\n"})
    world.script("coder.m2-list.1", feature("list"), bends)
    world.script("coder.m2-list.2", feature("list"), feature("book"))

    done = run(world, "direct")

    assert (done.status, hosted.git("tag").split()) == (0, ["v1.0.1", "v1.0.2"]), done
    assert done.tasks["m2-list"]["attempts"] == 2 and "tests/book.sh" in world.prompt("coder.m2-list.2")
    assert ".towpath/archive/002-can-list/manifest.json" in hosted.git("ls-tree", "-r", "--name-only", "main")
    assert all("gpgsig" in hosted.git("cat-file", "commit", f"{tag}^2~1") for tag in ("v1.0.1", "v1.0.2"))
    assert (world.resume().status, world.towpath("verify").status) == (0, 0)


@only_long
def test_abandoning_disarms_the_pull_request(world, hosted):
    hosted.ruleset = ["ci"]
    world.configure(commands={}, ship={"poll_seconds": 0.05, "wait_seconds": 0}, plan_review={"lanes": []})
    first = run(world, "merge")
    assert (code(first), hosted.pulls[1].auto_merge) == ((4, "milestone_unmerged"), "merge"), first
    world.towpath("abandon", 1)
    world.script("roadmap", result(roadmap(milestone("book", covers=["book", "list", "cancel"]))))
    second = world.resume()
    assert (second.status, hosted.pulls[1].auto_merge, hosted.pulls[2].auto_merge) == (0, None, "merge"), (
        second
    )

    hosted.report(second.json["head"], "ci", "success")
    assert [each["state"] for each in world.resume().json["milestones"]] == ["abandoned", "shipped"]
