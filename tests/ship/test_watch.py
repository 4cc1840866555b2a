from support.long import only_long
from support.world import costs, eventually, result, task

PR = ("--ship", "pr")


def watch(world, *flags):
    return world.towpath("watch", "--once", "--json", *flags)


def test_only_people_with_write_access_get_a_fix_or_a_reply_and_only_once(world, github, host):
    hosted, github.page_size = host(), 1
    hosted.permissions["maintainer"] = "write"
    branch = world.build(task("a"), flags=PR).json["branch"]
    hosted.comment(1, "visitor", "STRANGER: please rewrite everything")
    hosted.comment(1, "maintainer", "Why this way?")
    thread = hosted.comment_inline(1, "visitor", "STRANGER: please delete this", "a.txt", 1)["id"]
    inline = hosted.comment_inline(1, "maintainer", "Please rename this", "a.txt", 1, in_reply_to_id=thread)
    hosted.review(1, "visitor", "STRANGER: please change it")
    hosted.review(1, "maintainer", "Please say more", "PENDING")
    hosted.review(1, "maintainer", "Looks good", "APPROVED")
    world.script(
        "responder",
        'if tail -n 3 "$PROMPT" | grep -q Please; then',
        result({"action": "fix", "text": "Rename it"}),
        'elif tail -n 3 "$PROMPT" | grep -q Why; then',
        result({"action": "reply", "text": "Ask @someone."}),
        "else",
        result({"action": "none"}),
        "fi",
    )
    github.fail("POST .*/issues/1/comments", after=True)
    assert watch(world).json["error"]["code"] == "github_unavailable"
    done, fix = watch(world), f"inline-{inline['id']}"
    assert (done.status, done.states) == (0, {"a": "landed", fix: "landed"}), done
    assert f"{fix}.txt" in world.files(hosted.tip(branch)) and "Rename it" in hosted.pulls[1].body
    assert not any("STRANGER" in path.read_text() for path in world.shared.glob("*/prompt"))
    assert world.turns.count("responder.run.1") == 3

    answer, fixed = hosted.comments[1][-1], hosted.pulls[1].inline[-1]
    assert (len(hosted.comments[1]), len(hosted.pulls[1].inline)) == (3, 3)
    assert answer["body"].startswith("Ask @") and "@someone" not in answer["body"]
    assert fixed["in_reply_to_id"] == thread and hosted.tip(branch)[:12] in fixed["body"]


def test_a_failed_job_is_mended_and_health_is_checked_after_the_merge(world, github, host):
    hosted = host()
    hosted.required = ["ci"]
    plan = world.plan(task("a"), health=["test -e a.txt", f"test -e {world.shared}/up"])
    first = world.towpath("run", "--plan", plan, "--json", "--ship", "merge").json
    hosted.report(first["head"], "ci", "failure", log="error: it needs Python 3.9")
    github.fail("check-runs")
    driver = world.start("watch", "--json")
    eventually(lambda: hosted.tip(first["branch"]) != first["head"] and hosted.pulls[1].auto_merge, 200)
    assert github.requests.count("POST graphql") == 3  # Armed, disarmed for the fix, and armed again.
    assert "it needs Python 3.9" in world.prompt(f"coder.ci-{first['head'][:12]}.1")
    hosted.report(hosted.tip(first["branch"]), "ci", "success")
    done = world.finish(driver).json
    assert (done["error"]["code"], done["shipping"]["merged"]) == ("unhealthy", hosted.tip("main"))
    assert done["shipping"]["health"]["passed"] == ["test -e a.txt"]
    world.release("up")
    again = watch(world).json
    assert (again["state"], again["shipping"]["health"]["failed"]) == ("done", [])
    failures = [each["code"] for each in again["shipping"]["failures"]]
    assert failures == ["github_unavailable", "ci_failed", "unhealthy"]


@only_long
def test_fixes_stay_within_the_budget_and_the_attempts(world, host):
    hosted = host(limits={"attempts": 1})
    world.script("coder", 'echo > "$TOWPATH_TASK.txt"', costs(1))
    head = world.build(task("a", review="none"), flags=(*PR, "--budget", "1")).json["head"]
    hosted.set_status(head, "jenkins", "error")
    stopped = watch(world)
    assert (stopped.status, stopped.json["state"], world.turns) == (3, "waiting", ["coder.a.1"]), stopped
    fixed = watch(world, "--budget", "10").json
    assert fixed["shipping"]["pushed"] == fixed["head"] != head
    hosted.set_status(fixed["head"], "jenkins", "failure")
    done = watch(world).json
    assert (done["error"]["code"], len(done["tasks"])) == ("ci_failed", 2)
