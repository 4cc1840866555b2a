"""What must hold once the mishaps have stopped. The measure is the same scenario with none."""

from collections import Counter
from typing import NamedTuple

from faults.scenarios import PRICE, SCENARIOS
from support.night import jobs, leases
from support.repos import git
from support.world import eventually


class Outcome(NamedTuple):
    result: dict
    answered: Counter
    """The turns that gave a result, by role and task."""
    steps: int


def outcome(trial, name, done):
    world, expected, said = trial.world, SCENARIOS[name], done.json
    assert done.status == expected.status, f"it ended with {done.status}: {_reasons(said)}"
    events = world.towpath("log").json["events"]
    started = {each["key"]: each for each in events if each["type"] == "TurnStarted"}
    ended = {each["key"]: each["report"] for each in events if each["type"] == "TurnEnded"}
    assert started.keys() == ended.keys(), "a turn is still open"
    if "record" not in trial.harm:
        assert len(world.turns) <= len(started), "a turn ran that is not on the record"
        assert not leases(world), "a workspace is still held"
    if not trial.harm & {"cut", "record"} and name != "driven":
        assert len(world.turns) == len(started), "a turn was lost"
        assert said["spent_usd"] == PRICE * len(started), "the spend is wrong"
    eventually(lambda: not jobs(world))
    result = {
        "tasks": {each["id"]: each["state"] for each in said["tasks"]},
        "decisions": sorted((each["question"], each["answer"]) for each in said["decisions"]),
        "drift": [each["standing"] for each in world.towpath("audit", "--list").json["drift"]]
        if name == "audit"
        else None,
        "files": None if expected.files is None else _files(trial, said, expected.files),
    }
    if world.remote.exists():
        pushed = git(world.remote, "for-each-ref", "--format=%(objectname)", f"refs/heads/{said['branch']}")
        assert pushed == said["head"], "it is done, and was not shipped"
    whole = (started[key] for key, report in ended.items() if not report.get("failure"))
    return Outcome(result, Counter((each["role"], each.get("task")) for each in whole), trial.steps)


def judge(trial, name, done, usual):
    """Gives how it ended, or raises."""
    world = trial.world
    for stop in trial.stops:
        error = stop.json.get("error", {}) if stop.status >= 0 else {}
        assert "internal_error" not in stop.out and "itself failed" not in stop.out, _reasons(stop.json)
        assert not error or (error["message"] and error["fix"]), stop
        assert stop.status or SCENARIOS[name].status == 0, "failed work was shown as passed"
    assert world.git("status", "--porcelain") == "", "the owner's checkout changed"
    for subject in trial.owners:
        assert subject in world.git("log", "--branches", "--format=%s"), "the owner's commit is lost"
    if "record" in trial.harm and done.json.get("error", {}).get("code") == "journal_unusable":
        return "refused"
    found = outcome(trial, name, done)
    assert found.result == usual.result, f"the result differs: {found.result} against {usual.result}"
    if "work" not in trial.harm:
        assert not found.answered - usual.answered, f"paid twice: {found.answered - usual.answered}"
    assert not usual.answered - found.answered, f"skipped: {usual.answered - found.answered}"
    return "converged"


def _files(trial, said, gains):
    world = trial.world
    listing = world.git(
        "ls-tree", "-r", "--format=%(path) %(objectname)", said["branch"] if gains else said["head"]
    )
    files = dict(line.split() for line in listing.splitlines() if not line.startswith(".towpath/"))
    assert files.keys() == {"README.md"} | gains, f"the branch holds {sorted(files)}"
    if gains:
        verified = world.towpath("verify")
        theirs = verified.status == 1 and trial.owners
        assert verified.status == 0 or theirs, f"it does not verify: {verified.out}"
    return files


def _reasons(said):
    return said.get("error"), [each["reason"] for each in said.get("tasks", ())], said.get("decisions")
