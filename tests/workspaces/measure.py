"""Print what a task's workspaces cost, in repositories with the given numbers of files."""

import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.repos import commit, git, make_repo, write
from towpath.git import Identity, Repository
from towpath.workspaces import Pool


def measure(size, scratch):
    owner = make_repo(scratch / "owner", {})
    git(owner, "config", "gc.auto", "0")
    head = commit(owner, {f"p{n // 2500}/d{n // 25}/f{n}.py": f"x = {n}\n" for n in range(size)})
    git(owner, "repack", "-ad")
    pool = Pool(Repository.discover(owner), scratch / "pool")
    agent, check = pool.lease("agent", "a"), pool.lease("check", "c")
    seconds = defaultdict(list)

    def timed(name, step, *args):
        start = time.perf_counter()
        result = step(*args)
        seconds[name].append(time.perf_counter() - start)
        return result

    for workspace in (agent, check):
        timed("first use", workspace.reset, head, "task")
        workspace.installed("true")
    for n in range(9):
        timed("reset for the agent", agent.reset, head, "task")
        write(agent.path, {"p0/d0/f1.py": f"x = -{n}\n", f"new{n}.py": ""})
        tree = timed("snapshot", agent.snapshot)
        head = pool.repo.commit(tree, [head], "Work", Identity("Coder", "coder@towpath.invalid"))
        timed("reset for the checks", check.reset, head, "task")
    return ", ".join(f"{name} {statistics.median(times) * 1000:.0f} ms" for name, times in seconds.items())


for size in map(int, sys.argv[1:]):
    with tempfile.TemporaryDirectory() as scratch:
        print(f"{size} files: {measure(size, Path(scratch))}")
