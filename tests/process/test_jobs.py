import asyncio
import fcntl
import os
import signal
import subprocess
import threading

import pytest

from towpath.model.errors import Refused
from towpath.process import Process, launch, stay_awake


def finish(job):
    return asyncio.run(asyncio.wait_for(job.wait(), 30))


def run(job, spec):
    job.start(spec)
    return finish(job)


def ps(field, pid):
    return subprocess.run(["ps", "-o", f"{field}=", "-p", str(pid)], capture_output=True).stdout.strip()


def running(pid):
    return ps("stat", pid)[:1] not in (b"", b"Z")


def test_input_output_and_status(job, shell, tmp_path):
    (tmp_path / "prompt").write_text("x" * 1_000_000)
    assert not job.started and not job.alive
    result = run(job, shell("cat; echo oops >&2; exit 124", stdin=str(tmp_path / "prompt"), seconds=60))
    assert (result.status, result.ended) == (124, "exited")
    assert job.stdout.read_text() == "x" * 1_000_000
    assert job.stderr.read_text() == "oops\n"
    assert job.started and not job.alive


def test_merged_output_keeps_its_order_and_stdin_is_closed(job, shell):
    run(job, shell("cat; echo 1; echo 2 >&2; echo 3", merge_output=True))
    assert job.stdout.read_text() == "1\n2\n3\n"


@pytest.mark.parametrize(
    ("changes", "status", "named"),
    [
        ({"argv": ["no-such-program"]}, 127, "no-such-program"),
        ({"argv": ["/etc/hosts"]}, 126, "/etc/hosts"),
        ({"argv": ["a\0b"]}, 126, "null byte"),
        ({"argv": []}, 126, "cannot start"),
        ({"cwd": "/no/such/place"}, 127, "/no/such/place"),
        ({"stdin": "/no/such/prompt"}, 127, "/no/such/prompt"),
    ],
)
def test_a_command_that_cannot_start_says_why(job, shell, changes, status, named):
    assert run(job, shell("", **changes)).status == status
    assert named in job.stderr.read_text()


def test_a_job_that_cannot_be_recorded_is_refused(job, shell):
    job.stdout.mkdir(parents=True)
    with pytest.raises(Refused, match="could not be started"):
        job.start(shell("true"))
    assert finish(job).ended == "lost" and not job.started


@pytest.mark.parametrize("name", ["PIPE", "HUP", "KILL"])
def test_a_signal_is_128_plus_its_number(job, shell, name):
    assert run(job, shell(f"kill -{name} $$")).status == 128 + signal.Signals[f"SIG{name}"]


def test_the_deadline_asks_and_then_kills(job, shell):
    result = run(job, shell("trap 'echo asked' TERM; while :; do sleep 1; done", seconds=1))
    assert (result.status, result.ended) == (137, "timeout")
    assert job.stdout.read_text() == "asked\n"


def test_stop_is_safe_at_any_moment(job, shell):
    job.stop()
    job.start(shell("sleep 60"))
    job.stop()
    assert finish(job).ended == "stopped"
    job.stop()


def test_a_flood_is_ended_at_the_limit(job, shell):
    assert run(job, shell("cat /dev/zero")).ended == "flooded"
    assert job.stdout.stat().st_size == 256 * 1024 * 1024
    job.stdout.unlink()


def test_what_a_job_leaves_behind_ends_with_it(job, shell, pids):
    result = run(job, shell("sleep 60 & a=$!; setsid sleep 60 & echo $a $! > pids"))
    assert (result.status, result.ended) == (0, "exited")
    assert not any(map(running, pids()))


def test_a_kept_daemon_lives_on_and_can_still_print(job, shell, tmp_path, until):
    os.mkfifo(tmp_path / "go")
    daemon = "(read line < go; head -c 1000000 /dev/zero && touch survived) &"
    assert run(job, shell(daemon, keep_children=True)).ended == "exited"
    assert not job.alive
    os.close(os.open(tmp_path / "go", os.O_WRONLY))
    until((tmp_path / "survived").exists)
    assert job.stdout.stat().st_size == 0


@pytest.mark.parametrize("victim", ["keeper", "guard"])
def test_a_job_dies_with_its_keeper_and_can_run_again(job, shell, pids, victim):
    job.start(shell("setsid sleep 60 & echo $PPID $$ $! > pids; wait"))
    keeper, *family = pids()
    os.kill(keeper if victim == "keeper" else int(ps("ppid", keeper)), signal.SIGKILL)
    assert finish(job).ended == "lost"
    assert job.started and not any(map(running, family))
    assert run(job, shell("exit 7")).status == 7


def test_a_dead_fork_server_is_replaced(job, shell):
    server, _ = launch._server()
    server.kill()
    server.wait()
    assert run(job, shell("exit 7")).status == 7


def test_start_does_nothing_when_alive_or_finished(job, shell, tmp_path, until):
    spec = shell("echo ran >> runs; sleep 60")
    job.start(spec)
    until(lambda: (tmp_path / "runs").exists() and (tmp_path / "runs").read_text())
    Process(job.directory).start(spec)
    job.stop()
    result = finish(job)
    assert run(job, spec) == result
    assert (tmp_path / "runs").read_text() == "ran\n"


def test_an_onlooker_is_not_taken_for_the_job(job, shell):
    job.directory.mkdir()
    onlooker = (job.directory / "lock").open("w")
    fcntl.flock(onlooker, fcntl.LOCK_SH)
    threading.Timer(0.1, onlooker.close).start()
    assert not job.alive
    assert run(job, shell("exit 7")).status == 7


def test_cancelling_a_wait_leaves_the_job_alone(job, shell):
    job.start(shell("sleep 60"))
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(job.wait(), 0.05))
    assert job.alive


def test_many_jobs_at_once(shell, tmp_path):
    async def run_all():
        jobs = [Process(tmp_path / str(number)) for number in range(60)]
        for number, job in enumerate(jobs):
            job.start(shell(f"sleep 0.2; exit {number}"))
        return [result.status for result in await asyncio.gather(*(job.wait() for job in jobs))]

    assert asyncio.run(run_all()) == list(range(60))


def test_the_environment_reaches_the_job_and_not_the_disk(job, shell):
    secret = "é-secret" * 10_000
    assert run(job, shell('test "${#KEY}" -ge 80000', env={"KEY": secret})).status == 0
    assert not any(b"secret" in path.read_bytes() for path in job.directory.iterdir() if path.is_file())


def test_a_job_inherits_three_descriptors(job, shell):
    run(job, shell("ls /proc/$$/fd; :"))
    assert job.stdout.read_text().split() == ["0", "1", "2"]


def test_staying_awake_ends_with_the_block(tmp_path, monkeypatch, pids):
    for name in ("systemd-inhibit", "caffeinate"):
        (tmp_path / name).write_text(f"#!/bin/sh\necho $$ > {tmp_path}/pids; exec /bin/cat\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with stay_awake():
        assert running(*pids())
    assert not running(*pids())


def test_staying_awake_is_silent_where_it_cannot(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PATH", str(tmp_path))
    with stay_awake():
        print("worked")
    assert capfd.readouterr() == ("worked\n", "")
