import pytest

from support.github_server import GitHubServer
from support.long import only_long
from support.repos import git
from support.world import task

TASKS = task("serve", repo="web", review="none"), task("show", needs=["serve"], review="none")
"""The first repository needs the second, so the order is not the list's."""


@pytest.fixture
def github(tmp_path, world):
    with GitHubServer(tmp_path / "github") as server:
        world.env |= server.env
        yield server


@pytest.fixture
def hosted(world, web, project, github):
    project(ship={"poll_seconds": 0.05, "wait_seconds": 0})
    return github.host(world.repo, "acme/api"), github.host(web, "acme/web")


def pulls(done):
    return {each["name"]: bool(each["shipping"]["pull_request"]) for each in done.json["repositories"]}


def test_each_gets_one_pull_request_and_a_partial_failure_is_resumed(world, github, hosted):
    api, web = hosted
    github.fail("POST .*/api/pulls", 503)
    done = world.build(*TASKS, flags=("--ship", "pr"))
    assert (done.json["state"], pulls(done)) == ("failed", {"api": False, "web": True}), done
    assert done.json["error"]["message"].startswith("In api: ")

    done = world.resume()
    assert (done.status, len(api.pulls), len(web.pulls), len(world.turns)) == (0, 1, 1, 2), done
    assert "acme/web/pull/1, which is to be merged first" in api.pulls[1].body
    assert "Add serve" in web.pulls[1].body and "Add show" not in web.pulls[1].body
    assert "Failed earlier: github_unavailable" in world.towpath("status").out
    log = world.towpath("log").out.replace("github.invalid/", "")
    assert all(f"Outbound: {request}" in log for request in github.requests)

    clone = world.root / "clone"
    git(world.root, "clone", "-q", web.path, clone)
    git(clone, "fetch", "-q", "origin", "+refs/towpath/*:refs/towpath/*")
    assert world.towpath("verify", cwd=clone).status == 0


@only_long
def test_nothing_is_merged_before_what_it_needs_and_a_fix_goes_to_its_own_repository(world, hosted):
    api, web = hosted
    api.required = web.required = ["ci"]
    done = world.build(*TASKS, flags=("--ship", "merge"))
    branch = done.json["branch"]
    assert "web to be merged first" in done.json["error"]["message"], done
    assert (api.pulls[1].auto_merge, web.pulls[1].auto_merge) == (None, "merge")

    api.report(api.tip(branch), "ci", "success")
    web.report(failed := web.tip(branch), "ci", "failure")
    world.towpath("watch", "--once")
    assert f"ci-{failed[:12]}.txt" in web.git("ls-tree", "--name-only", branch)
    assert api.pulls[1].state == "open"

    web.report(web.tip(branch), "ci", "success")
    done = world.towpath("watch", "--json")
    merged = [each["shipping"]["merged"] for each in done.json["repositories"]]
    assert (done.status, merged) == (0, [api.tip("main"), web.tip("main")]), done


def test_a_refused_push_holds_back_the_direct_merge_that_needs_it(world, web, hosted):
    api, hosted_web = hosted
    git(web, "remote", "set-url", "--push", "origin", world.root / "nowhere")
    done = world.build(*TASKS, flags=("--ship", "direct"))
    assert (done.json["state"], api.tip("main")) == ("failed", done.json["base"]), done

    git(web, "config", "--unset", "remote.origin.pushurl")
    hosted_web.push("main", {"theirs.txt": "meanwhile"})
    assert world.towpath("ship").status == 0
    assert {"serve.txt", "theirs.txt"} < set(hosted_web.git("ls-tree", "--name-only", "main").split())
    assert "show.txt" in api.git("ls-tree", "--name-only", "main")
