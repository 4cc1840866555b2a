import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from towpath.workspaces import Pool

LEASE = """
import sys
from pathlib import Path
from towpath.git import Repository
from towpath.workspaces import Pool
pool = Pool(Repository.discover(Path(sys.argv[1])), Path(sys.argv[2]))
print(flush=True)
for n in range(40):
    pool.lease("check", f"other {n}")
"""


@pytest.fixture
def pool(bench, tmp_path):
    return Pool(bench.repo, tmp_path / "pool")


def test_a_lease_lasts_until_released_and_kinds_never_mix(pool):
    first = pool.lease("agent", "run/a")
    after_a_crash = Pool(pool.repo, pool.directory)
    assert after_a_crash.lease("agent", "run/a").path == after_a_crash.leased("run/a").path == first.path
    pool.release("run/a")
    pool.release("run/a")
    assert pool.leased("run/a") is None
    assert pool.lease("check", "b").number != first.number
    assert pool.lease("agent", "c").number == first.number
    assert pool.holders() == ["b", "c"]


def test_the_warmest_goes_first(pool, bench):
    installed, older, newer = (pool.lease("check", holder) for holder in "abc")
    installed.reset(bench.head, "task")
    installed.installed("true")
    for holder in "abc":
        pool.release(holder)
    assert [pool.lease("check", holder).path for holder in "xyz"] == [installed.path, newer.path, older.path]


def test_threads_and_processes_never_share(pool):
    argv = [sys.executable, "-c", LEASE, pool.repo.root, pool.directory]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as other, ThreadPoolExecutor(8) as threads:
        other.stdout.readline()
        list(threads.map(lambda n: pool.lease("check", str(n)), range(40)))
    assert {pool.leased(holder).number for holder in pool.holders()} == set(range(80))


def test_only_free_workspaces_are_removed(pool, bench):
    held, free, _ = (pool.lease("agent", holder) for holder in "abc")
    for workspace in (held, free):
        workspace.reset(bench.head, "task")
        (workspace.path / "big").write_bytes(bytes(1_000_000))
    pool.release("b")
    pool.release("c")
    assert 1_000_000 < pool.remove_free() < 2_000_000
    assert (held.path.exists(), free.directory.exists()) == (True, False)
    assert pool.remove_free() == 0
