import asyncio
import os
import random
import subprocess
import sys
import time

import pytest

from towpath.process import Process

DIES = """
import os, pathlib, sys
from towpath.process import Process, Spec
spec = Spec(["sleep", "60"], ".", dict(os.environ), seconds=eval(sys.argv[1]), tied=eval(sys.argv[2]))
Process(pathlib.Path("job")).start(spec)
os.killpg(0, 9)
"""
STARTS_MANY = """
import os, pathlib, sys
from towpath.process import Process, Spec
def start(name):
    spec = Spec(["sh", "-c", f"echo {name} >> runs; sleep 0.02"], ".", dict(os.environ))
    Process(pathlib.Path(name)).start(spec)
start("warm-up")
print(flush=True)
for number in range(int(sys.argv[1])):
    start(str(number))
"""


def driver(tmp_path, script, *arguments):
    argv = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(argv, cwd=tmp_path, stdout=subprocess.PIPE, start_new_session=True)


def test_a_job_outlives_its_driver_and_holds_none_of_its_pipes(tmp_path, job):
    driver(tmp_path, DIES, None, False).communicate(timeout=30)
    assert job.alive
    job.stop()
    assert asyncio.run(job.wait()).ended == "stopped"


@pytest.mark.parametrize(("seconds", "tied", "ended"), [(0.5, False, "timeout"), (30, True, "stopped")])
def test_deadlines_and_ties_hold_without_a_driver(tmp_path, job, seconds, tied, ended):
    driver(tmp_path, DIES, seconds, tied).communicate(timeout=30)
    assert asyncio.run(job.wait()).ended == ended


def test_killed_drivers_never_start_a_job_twice(tmp_path):
    chance = random.Random(1)
    jobs = 0
    for _ in range(int(os.environ.get("KILLS", 20))):
        jobs += 8
        rivals = [driver(tmp_path, STARTS_MANY, jobs) for _ in range(2)]
        rivals[0].stdout.readline()
        time.sleep(chance.uniform(0, 0.015))
        for rival in rivals:
            rival.kill()
            rival.communicate()
    driver(tmp_path, STARTS_MANY, jobs).communicate()
    names = ["warm-up", *map(str, range(jobs))]
    assert {asyncio.run(Process(tmp_path / name).wait()).ended for name in names} == {"exited"}
    assert sorted((tmp_path / "runs").read_text().split()) == sorted(names)
