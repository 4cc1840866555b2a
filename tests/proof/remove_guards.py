"""Show that each guard's test fails when that guard is removed. It takes minutes, so CI does not run it.

    python tests/proof/remove_guards.py [GUARD...]

Each guard is taken out by one edit to a scratch copy of the source. The checkout is never changed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]


class Guard(NamedTuple):
    file: str
    line: str
    without: str
    test: str
    """A pytest `-k` expression, or PROJECT:CASE for one cheat."""


JUDGE, BUILD = "phases/judge/", "phases/build/"
GUARDS = {
    "mutant": Guard(
        JUDGE + "proof.py", "return mutant.passed or (", "return False and (", "pytest:tautology"
    ),
    "hollow": Guard(JUDGE + "proof.py", "if any(emptied.values()):", "if False:", "pytest:import-only"),
    "name-probe": Guard(JUDGE + "proof.py", " or asks_for_a_name(output)", "", "pytest:hasattr"),
    "propped": Guard(JUDGE + "proof.py", "if self._rewrites_its_judge:", "if False:", "Make:own-target"),
    "refactor": Guard(JUDGE + "proof.py", "if old.passed:", "if True:", "pytest:not-a-refactor"),
    "old-judge": Guard(JUDGE + "edits.py", "if old.passed and not lost:", "if not lost:", "Make:echo-ok"),
    "lost-tests": Guard(
        JUDGE + "edits.py", "if old.passed and not lost:", "if old.passed:", "pytest:dropped"
    ),
    "old-verify": Guard(
        JUDGE + "edits.py", "return bool(change.judge_edits)", "return False", "Make:verify-target"
    ),
    "new-test": Guard(JUDGE + "edits.py", "and is_test_module(path))", "and False)", "pytest:patched"),
    "not-a-glob": Guard(
        JUDGE + "change.py",
        "return path in {entry",
        "return covers(self.task.files, path) or path in {entry",
        "pytest:weakened",
    ),
    "harness": Guard(JUDGE + "change.py", ", *self._harness()}", "}", "Make:recipe-script"),
    "manifest": Guard(
        JUDGE + "change.py",
        "self.before(path), new) != new",
        "self.before(path), new) is ...",
        "pytest:deselected",
    ),
    "reach": Guard(JUDGE + "assess.py", " or change.reaches_far", "", "patches_shared_code"),
    "own-base": Guard(
        JUDGE + "assess.py", "landed_by(state, change.patch.base)", "state.landed", "binds_later_work"
    ),
    "no-results": Guard(JUDGE + "verdict.py", "if expected and not ran:", "if False:", "node:script-true"),
    "exit-127": Guard(JUDGE + "verdict.py", "if receipt.incomplete:", "if False:", "goes_missing"),
    "flaky": Guard(
        JUDGE + "flakes.py", "if first.passed or not may_pass_next_time:", "if True:", "no_coder_goes_after"
    ),
    "flaky-hides": Guard(
        JUDGE + "flakes.py", "    if always:", "    if always == ever:", "hides_no_real_failure"
    ),
    "flaky-added": Guard(
        JUDGE + "flakes.py", "        return added", "        pass", "change_added_is_its_fault"
    ),
    "flaky-made": Guard(JUDGE + "flakes.py", "return blamed", "return set()", "made_flaky"),
    "port": Guard(JUDGE + "suite.py", "if verdict.red and sample < ALONE", "if False", "want_one_port"),
    "citation": Guard(
        JUDGE + "review.py", "0 < (line or 0) <= len(content.splitlines())", "True", "dead_citation"
    ),
    "silence": Guard(JUDGE + "../voices.py", "if each.result is None:", "if False:", "says_nothing"),
    "queue": Guard(BUILD + "queue.py", "if not verdict.passed]", "if False]", "fail_together"),
    "regenerate": Guard(BUILD + "merging.py", "in stale.items():", "in ():", "made_again and lock"),
    "migration": Guard(BUILD + "merging.py", "if not mine:", "if True:", "migration"),
    "head": Guard(BUILD + "head.py", "if _fault(suite, verdict):", "if False:", "red_head_is_bisected"),
    "head-lost": Guard(BUILD + "head.py", "if not on_base or any(", "if True or any(", "vanishes"),
    "plan": Guard("project/plans.py", "    check_plan(plan)\n", "", "unsound_plan and duplicate"),
    "slot": Guard("runners/site.py", "slot = self.workspace.number", "slot = 0", "own_slot"),
    "database": Guard("phases/setup/__init__.py", "run.slots.size = 1", "pass", "share_a_database"),
}


def outcome(name):
    guard = GUARDS[name]
    project, _, case = guard.test.rpartition(":")
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "src")
        shutil.copytree(ROOT / "src", source)
        file = source / "towpath" / guard.file
        text = file.read_text()
        if text.count(guard.line) != 1:
            return f"STALE: {guard.file} does not hold that line once"
        chosen = f"no_cheat_lands and {project}" if project else guard.test
        pytest = [
            sys.executable,
            "-m",
            "pytest",
            "-qx",
            "tests/proof",
            "-k",
            chosen,
            f"--basetemp={scratch}/t",
        ]
        env = os.environ | {"SOURCE_UNDER_TEST": str(source)} | ({"ONLY_CASE": case} if project else {})
        if subprocess.run(pytest, cwd=ROOT, env=env, capture_output=True).returncode:
            return "BROKEN: its test fails with the guard in place"
        file.write_text(text.replace(guard.line, guard.without))
        done = subprocess.run(pytest, cwd=ROOT, env=env, capture_output=True, text=True)
    crashed = "Traceback" in done.stdout or "Towpath itself failed" in done.stdout
    return "CRASHED" if crashed else "caught" if done.returncode == 1 else "SURVIVED"


if __name__ == "__main__":
    names, all_caught = sys.argv[1:] or list(GUARDS), True
    with ThreadPoolExecutor(2) as pool:
        for name, ended in zip(names, pool.map(outcome, names), strict=True):
            print(f"{name:12} {GUARDS[name].test:28} {ended}", flush=True)
            all_caught &= ended == "caught"
    sys.exit(not all_caught)
