"""What a job can do on this machine, it can do on a worker."""

import base64
import random
from pathlib import Path

from support.keys import token
from support.long import only_long
from support.night import APPROVES, WORK, at_first, code
from support.repos import git, make_repo
from support.seats import answer, calls
from support.world import awaits, costs, task, writes

SIGNS = 'echo "$MACHINE" > "$TOWPATH_TASK.txt"'


def test_jobs_go_to_the_workers_that_offer_them_and_come_back_whole(world, cluster):
    noise = base64.encodebytes(random.Random(0).randbytes(2_200_000)).decode()
    (world.shared / "noise").write_text(noise)
    script = ["/bin/sh", str(world.scripts / "agent")]
    cluster.project(
        commands={"test": f'echo "on $MACHINE"; if [ -f b.txt ]; then cat {world.shared}/noise; fi'},
        agents={
            "main": {"kind": "command", "command": ["agent"], "env": ["AGENT_KEY"]},
            "critic": {"kind": "command", "command": script},
        },
        roles={"coder": "main", "reviewer": "critic"},
    )
    one, two = cluster.worker("one"), cluster.worker("two")
    (one.root / "agent").write_text(f"#!/bin/sh\nexec {' '.join(script)}\n")
    (one.root / "agent").chmod(0o755)
    one.env |= {"AGENT_KEY": "only here", "PATH": f"{one.env['PATH']}:{one.root}"}
    one.start("--agent", "main", "--slots", "1", "--checks", "0")
    two.start()
    alone = 'mkdir "$SHARED/slot"; sleep 0.2; rmdir "$SHARED/slot"'
    confined = f"touch {one.repo}/escaped || true; if cat {one.state}/*/worker/name; then exit 1; fi"
    world.script("coder", alone, confined, '[ "$AGENT_KEY" = "only here" ]', SIGNS, costs(1))
    world.script("reviewer", '[ "$MACHINE$AGENT_KEY" = two ]', 'cat "$SHARED/noise"', APPROVES)

    done = world.build(task("a"), task("b"))

    assert (done.states, done.json["spent_usd"], len(world.turns)) == (
        {"a": "landed", "b": "landed"},
        2,
        4,
    ), done
    assert world.git("show", f"{done.json['branch']}:b.txt") == "one"
    assert "Left out: The agent main needs the program agent" in two.log.read_text()
    turns = {each["key"]: each for each in world.events("TurnEnded")}
    assert [Path(each["transcript"]).read_text() for each in turns.values()].count(noise) == 2
    (output,) = world.state.glob(f"*/blobs/{world.events('CheckEnded')[-1]['receipt']['output']}")
    assert output.read_text() == f"on two\n{noise}"
    ids = [each["activityId"] for each in cluster.temporal.ask("activity", "list")]
    assert all(any(f"/{done.json['run']}/{key}/" in id for id in ids) for key in turns)
    assert git(cluster.hub, "for-each-ref", "--format=%(objectname)") == world.git("rev-parse", "HEAD")
    assert git(one.repo, "for-each-ref") == ""
    assert not (one.repo / "escaped").exists()


def test_tools_and_metering_reach_the_run(world, cluster):
    cluster.project(commands={"test": "if grep -s wrong a.txt; then exit 1; fi"})
    cluster.worker().start("--slots", "1")
    check = calls("run_check", {"name": "test"}, "red")
    world.script(
        "coder",
        writes({"key": token()}),
        calls("run_check", {"name": "test"}, "leak"),
        "rm key; echo wrong > a.txt",
        check,
        f'while grep -q \'"running"\' "$SHARED/red"; do {check}; done',
        costs(3),
        awaits("go"),
    )

    done = world.build(task("a"), flags=("--budget", "2"))

    assert answer(world, "leak")["error"]["code"] == "guard_failed"
    assert (answer(world, "red")["state"], answer(world, "red")["output"].split()[-1]) == ("failed", "wrong")
    assert (done.json["error"]["code"], done.json["spent_usd"]) == ("budget_reached", 3), done
    (ended,) = world.events("TurnEnded")
    assert ended["report"]["failure"]["kind"] == "slice"
    assert world.git("show", f"{ended['commit']}:a.txt") == "wrong"


def test_a_secret_stays_on_the_worker_and_its_finding_comes_back(world, cluster):
    cluster.project(guards={"generated": {"list": "ls a.txt > listed || rm listed"}})
    worker = cluster.worker().start()
    world.script("coder.a", at_first(writes({"key": token()})), WORK)
    world.script("coder.a.2", "ls a.txt > listed")
    world.script("coder.b", writes({"key": token()}))

    done = world.build(task("a"), task("b"), flags=("--unattended",))

    assert done.states == {"a": "landed", "b": "blocked"}, done
    assert "at key:1" in world.prompt("coder.a.1", 2)
    assert "generated files are out of date: listed" in world.prompt("coder.a.2")
    assert "at key:1" in world.towpath("why", "b").out
    everything = ("cat-file", "--batch-all-objects", "--batch-check")
    secret = git(
        worker.repo, "rev-parse", f"{git(worker.repo, 'rev-list', '-1', '--glob=towpath/unsent')}:key"
    )
    assert [secret in git(repo, *everything) for repo in (worker.repo, cluster.hub, world.repo)] == [
        True,
        False,
        False,
    ]


def test_a_secret_in_the_history_is_not_sent(world, cluster):
    cluster.project({"key": token()})

    assert code(world.build(task("a"))) == (1, "guard_failed")
    assert (git(cluster.hub, "for-each-ref"), world.turns) == ("", [])


@only_long
def test_a_worker_needs_a_clone_of_each_repository(world, cluster):
    web = make_repo(world.root / "web", {"index.html": "Hello\n"})
    listed = {"path": "../web", "commands": {"test": "! test -f page || cmp page ../api/serve.txt"}}
    cluster.project(repositories={"api": {"path": "."}, "web": listed})
    cluster.add_hub(web, world.root / "web.git")
    worker = cluster.worker()
    assert code(world.finish(worker.start().process)) == (2, "bad_config")
    git(worker.root, "clone", "-q", "--origin", "hub", world.root / "web.git", "web")
    worker.start()
    world.script("coder.show", "if touch ../api/mine; then exit 1; fi", "cp ../api/serve.txt page")

    done = world.build(task("serve"), task("show", repo="web", needs=["serve"]))

    assert done.states == {"serve": "landed", "show": "landed"}, done
    assert git(web, "show", f"{done.json['branch']}:page") == "serve"


@only_long
def test_services_their_checks_and_paid_checks_stay_with_the_run(world, cluster):
    def notes(name):
        return f'echo "{name} on $MACHINE" >> {world.shared}/places'

    paid = {"evals": {"command": notes("paid")}}
    cluster.project(commands={"services": notes("services"), "test": notes("test")}, paid=paid)
    cluster.worker().start()
    world.env["MACHINE"] = "home"
    world.script("coder", notes("coder"), WORK)

    assert world.build(task("a")).status == 4
    world.answer("d1a")
    done = world.resume()

    assert done.status == 0, done
    places = set((world.shared / "places").read_text().splitlines())
    assert places == {"services on home", "test on home", "coder on one", "paid on home"}
