"""Each of the three dies in the middle of a turn."""

import signal
from contextlib import closing

import pytest

from support.cluster import Cluster, Temporal
from support.long import only_long
from support.night import LONG, code, kill, live
from support.repos import git
from support.seats import answer, calls
from support.world import awaits, costs, eventually, task

PAID_ONCE = ["coder.a.1", "reviewer.a.1"]


def in_a_turn(world, cluster, *then, **runner):
    """Gives the driver and the worker, once the coder has spent a dollar and the run knows where it is."""
    cluster.project(runner=runner, limits={"usd": 10})
    worker = cluster.worker().start()
    world.script("coder", costs(1), 'echo "$MACHINE" > a.txt', 'touch "$SHARED/begun"', *then, awaits("go"))
    driver = live(world, task("a"))
    eventually((world.shared / "begun").exists, 240)
    eventually(lambda: any("worker" in path.read_text() for path in world.state.glob("*/runs/*/sent/*.json")))
    return driver, worker


def lands_paid_once(world, done):
    assert (done.states, done.json["spent_usd"], world.turns) == ({"a": "landed"}, 1, PAID_ONCE), done


def test_a_restarted_run_adopts_its_job_and_so_does_a_restarted_worker(world, cluster):
    asks = awaits("ask"), calls("read_tasks", keep="answered")
    driver, worker = in_a_turn(world, cluster, *asks, grace_seconds=240)
    kill(world, driver)
    written = (config := world.repo / "towpath.toml").read_text()
    config.write_text(written.replace('"temporal"', '"local"'))
    assert code(world.resume()) == (3, "jobs_on_workers")
    config.write_text(written)
    driver = world.start("resume", "--json")
    world.release("ask")
    eventually((world.shared / "answered").exists, 240)  # Only a run that has attached can answer.
    assert answer(world, "answered")["tasks"][0]["state"] == "running"
    worker.kill()
    world.release("go")
    worker.start()

    lands_paid_once(world, world.finish(driver))


@only_long
def test_the_job_of_a_worker_that_stays_away_goes_to_another(world, cluster):
    driver, worker = in_a_turn(world, cluster, grace_seconds=3)
    worker.kill()
    world.script("coder", 'echo "$MACHINE" > a.txt')
    cluster.worker("two").start()

    done = world.finish(driver)

    assert (done.states, world.git("show", f"{done.json['branch']}:a.txt")) == ({"a": "landed"}, "two"), done
    assert world.turns == ["coder.a.1", *PAID_ONCE]
    assert "was lost" in done.err
    worker.start().says("ended")  # Its agent is still waiting, until the worker hears that nobody wants it.


@pytest.mark.parametrize("durable", [True, False] if LONG else [True])
def test_a_job_outlives_the_server(world, tmp_path, durable):
    with closing(Temporal(tmp_path, durable=durable)) as temporal:
        driver, worker = in_a_turn(world, Cluster(world, temporal), grace_seconds=240)
        temporal.close()
        world.release("go")
        eventually(lambda: "coder#0" in worker.log.read_text().rpartition("ended")[2].partition("\n")[0])
        temporal.start()

        lands_paid_once(world, world.finish(driver))


def test_a_worker_drains_on_sigterm_and_the_run_waits_for_the_next(world, cluster):
    driver, worker = in_a_turn(world, cluster)
    worker.process.send_signal(signal.SIGTERM)
    worker.says("Draining")
    world.release("go")

    drained = world.finish(worker.process)

    assert (drained.status, drained.json["agents"]) == (0, ["main"])
    assert world.turns == ["coder.a.1"]
    cluster.worker("two").start()
    lands_paid_once(world, world.finish(driver))


def test_cancelling_stops_the_agent_and_keeps_its_work(world, cluster):
    driver, _ = in_a_turn(world, cluster)

    assert world.towpath("cancel").status == 0

    assert world.finish(driver).json["spent_usd"] == 1
    (ended,) = world.events("TurnEnded")
    assert ended["report"]["failure"]["kind"] == "stopped"
    kept = world.git("for-each-ref", "--format=%(refname)", "--points-at", ended["commit"])
    assert world.git("show", f"{kept}:a.txt") == "one"


@only_long
def test_work_that_a_worker_could_not_push_is_not_paid_for_again(world, cluster):
    driver, worker = in_a_turn(world, cluster)
    git(worker.repo, "config", "remote.hub.pushurl", world.root / "nowhere")
    world.release("go")
    assert code(world.finish(driver)) == (3, "worker_failed")
    git(worker.repo, "config", "--unset", "remote.hub.pushurl")

    lands_paid_once(world, world.resume())
