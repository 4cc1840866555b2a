import re

from support.long import only_long
from support.world import eventually, result, task, writes

MERGE = ("--ship", "merge")


def ship(world, *flags):
    return world.towpath("ship", "--json", *flags)


def test_one_pull_request_whatever_is_lost_or_killed_on_the_way(world, github, host):
    hosted = host()
    github.fail("POST .*/pulls", 503)
    done = world.build(task("a"), flags=("--ship", "pr"))
    assert (done.json["state"], done.json["error"]["code"], hosted.pulls) == (
        "failed",
        "github_unavailable",
        {},
    )

    github.on("POST .*/pulls", lambda: world.started[-1].kill(), after=True)
    assert ship(world).status == -9
    done = world.resume()
    assert done.json["shipping"]["pull_request"]["url"].endswith("acme/shop/pull/1"), done
    assert [(pull.title, pull.target) for pull in hosted.pulls.values()] == [("Try it out", "main")]
    assert "1 of 1 task landed. The receipts cover the branch." in hosted.pulls[1].body
    calls = [event["call"].replace("github.invalid/", "") for event in world.events("CallMade")]
    assert [call for call in calls if not call.startswith("git ")] == github.requests

    hosted.pulls[1].state = "closed"
    assert (ship(world).json["error"]["code"], len(hosted.pulls)) == ("pull_request_closed", 1)


def test_the_body_fits_and_cannot_mention_close_or_leak(world, host):
    hosted = host(guards={"sealed": {"text": ["SEALED_WORD"]}})
    finding = {"kind": "style", "title": "Ask @someone, fixes #7, SEALED_WORD", "path": "a.txt", "line": 1}
    findings = [finding | {"title": f"{finding['title']} {n}", "detail": "é*" * 900} for n in range(40)]
    world.script("reviewer", result({"findings": findings}))
    done = world.build(task("a"), flags=("--ship", "pr"))
    assert done.status == 0, done
    body = hosted.pulls[1].body
    assert body.startswith("*This is cut short.") and "someone" in body
    assert not re.search(r"@someone|#7|SEALED", body)


def test_auto_merge_is_armed_only_where_checks_are_required(world, host):
    hosted = host()
    done = world.build(task("a"), flags=MERGE)
    assert (done.json["state"], done.json["error"]["code"]) == ("failed", "no_required_checks"), done
    assert (hosted.pulls[1].state, hosted.pulls[1].auto_merge) == ("open", None)

    hosted.ruleset, hosted.lag = ["ci"], 3
    armed = ship(world).json
    assert (armed["state"], armed["shipping"]["merged"], hosted.pulls[1].auto_merge) == (
        "done",
        None,
        "merge",
    )
    hosted.report(armed["head"], "ci", "success")
    assert ship(world).json["shipping"]["merged"] == hosted.tip("main") != armed["base"]


@only_long
def test_an_obligation_clears_only_on_a_success_for_that_commit(world, github, host):
    hosted, github.page_size = host(ship={"obligations": ["e2e"]}), 2
    hosted.required = ["ci"]
    hosted.report(hosted.tip("main"), "e2e", "success")
    done = world.build(task("a"), flags=MERGE)
    head = done.json["head"]
    assert (done.json["error"]["code"], done.json["shipping"]["obligations"]) == (
        "ship_unfinished",
        {"e2e": False},
    )

    for name, conclusion in (("lint", "success"), ("ci", "success"), ("e2e", "skipped")):
        hosted.report(head, name, conclusion)
    assert ship(world).json["error"]["code"] == "ship_unfinished"
    hosted.report(head, "e2e", "failure")
    assert ship(world).json["error"]["code"] == "ci_failed"
    assert (hosted.pulls[1].state, hosted.pulls[1].auto_merge) == ("open", None)

    hosted.report(head, "e2e", "success")
    hosted.settings["allow_merge_commit"] = False
    shipping = ship(world).json["shipping"]
    assert (shipping["obligations"], shipping["merged"]) == ({"e2e": True}, hosted.tip("main"))
    assert "ci_failed" in [each["code"] for each in shipping["failures"]]


def test_no_checks_yet_is_waited_out_and_migrations_are_counted_again_before_merging(world, github, host):
    hosted = host(ship={"wait_seconds": 200}, guards={"migrations": {}})
    hosted.required = ["ci"]
    world.script("coder", writes({"migrations/001_ours.sql": ""}))
    driver = world.start("run", "--plan", world.plan(task("a")), "--json", *MERGE)
    eventually(lambda: sum("check-runs" in request for request in github.requests) > 1, 200)
    assert (hosted.pulls[1].state, hosted.pulls[1].auto_merge) == ("open", None)
    hosted.push("rival", {"migrations/001_theirs.sql": ""})
    hosted.open_pull("rival")
    hosted.report(hosted.tip(hosted.pulls[1].branch), "ci", "success")
    error = world.finish(driver).json["error"]
    assert error["code"] == "guard_failed" and "pull request 2" in error["message"]
    assert hosted.pulls[1].state == "open"


def test_a_target_that_moved_while_we_waited_is_checked_before_we_merge(world, github, host):
    hosted = host(ship={"wait_seconds": 200})
    hosted.required, hosted.settings["allow_auto_merge"] = ["ci"], False
    driver = world.start("run", "--plan", world.plan(task("a")), "--json", *MERGE)
    eventually(lambda: any("check-runs" in request for request in github.requests), 200)
    branch = hosted.pulls[1].branch
    first = hosted.tip(branch)
    hosted.push("main", {"theirs.txt": "meanwhile"})
    hosted.report(first, "ci", "success")
    eventually(lambda: hosted.tip(branch) != first or driver.poll() is not None, 200)
    hosted.report(hosted.tip(branch), "ci", "success")
    done = world.finish(driver).json
    assert done["shipping"]["merged"] and "theirs.txt" in world.files(done["head"])


def test_only_the_owners_title_can_close_an_issue_from_a_commit(world):
    branch = world.project().build(task("a", title="Fix #7")).json["branch"]
    world.towpath("tell", "a", "Closes: #8 and fixes acme/shop#9")
    assert world.resume().status == 0
    subjects = world.git("log", "-2", "--format=%s", branch).splitlines()
    assert subjects == ["Closes: issue #8 and fixes issue acme/shop#9", "Fix #7"]
