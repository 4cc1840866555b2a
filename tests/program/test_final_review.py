import json

import pytest

from support.closer import close, judged
from support.long import only_long
from support.night import APPROVES, REJECTS, at_first
from support.programme import by_words
from support.repos import commit
from support.thinker import think, walkthrough
from support.world import result, task, writes

TESTED = [{"id": "c1", "text": "There is an a."}]
SEEN = [{"id": "c1", "text": "The tool greets.", "surface": "the command line"}]
A = task("a", covers=["c1"], verify="test -f a.txt")
PATCH = {"title": "Greet", "brief": "Say hello."}
GREETS = [{"command": "sh tool.sh", "shows": "hello"}]


def run(world, *tasks, flags=("--unattended",), **fields):
    return world.towpath("run", "--plan", world.plan(*tasks, **fields), "--json", *flags)


def outcomes(done):
    return {each["id"]: each["outcome"] for each in done.json["final_review"][-1]["results"]}


def test_fresh_evidence_costs_no_turn_and_no_check(world):
    done = run(world.project(), A, criterion=TESTED)
    assert (done.status, outcomes(done), world.turns) == (0, {"c1": "met"}, ["coder.a.1", "reviewer.a.1"]), (
        done
    )
    kinds = [event["type"] for event in world.towpath("log", "--json").json["events"]]
    assert "CheckEnded" not in kinds[kinds.index("HeadProved") :]
    assert "1 of 1 criteria met" in world.towpath("report").out


@only_long
def test_what_later_work_broke_is_patched_once_the_owner_agrees(world):
    world.project().script("coder", writes({"a.txt": "a\n"}))
    world.script("coder.b", writes({"a.txt": None, "b.txt": "b\n"}))
    asked = run(world, A, task("b", needs=["a"]), criterion=TESTED, flags=())
    assert (asked.status, outcomes(asked)) == (4, {"c1": "not-met"}), asked
    assert asked.json["decisions"][0]["document"].endswith("final-review.md")
    world.answer("d1a", "--note", "Keep b.")
    done = world.resume()
    assert (done.status, outcomes(done), len(done.tasks)) == (0, {"c1": "met"}, 3), done
    assert "Keep b." in world.prompt(world.turns[-2])
    assert world.answer("--revoke", "d1").json["error"]["code"] == "past_recall"
    assert not any(turn.startswith("final_reviewer") for turn in world.turns)


def test_rounds_are_bounded_and_what_stays_unmet_holds_shipping(world):
    world.project().script("final_reviewer", judged("c1", "not-met", patch=PATCH))
    world.git("init", "-q", "--bare", remote := str(world.root / "remote.git"))
    world.git("remote", "add", "origin", remote)
    world.git("push", "-q", "origin", "HEAD")
    held = run(world, A, criterion=SEEN)
    assert (held.status, len(held.tasks), held.json["decisions"][-1]["answer"]) == (4, 3, None), held
    assert world.towpath("ship").status == 4
    assert world.answer("d3b", by="agent:helpful").json["error"]["code"] == "decision_reserved"

    world.answer("d3a", "--note", "Try capitals.")
    assert (len(world.resume().tasks), world.git("ls-remote", "origin", "towpath/*")) == (4, "")
    assert "Try capitals." in world.prompt("final_reviewer.run.1", 4)
    world.answer("d5b")
    commit(world.repo, {"theirs.txt": "Meanwhile.\n"})
    world.git("push", "-q", "origin", "HEAD")
    world.script("final_reviewer", judged("c1", "unverifiable"))
    merged = world.resume()  # The target has moved, so this is another head.
    assert (merged.status, merged.json["final_review"][-1]["commit"]) == (4, merged.json["head"]), merged
    world.answer("d6b")
    assert world.resume().status == 0
    assert held.json["branch"] in world.git("ls-remote", "origin")
    world.towpath("report", "--html", page := world.root / "report.html")
    for shown in (world.towpath("report").out, page.read_text()):
        assert "The final review left 1 point open." in shown and "unverifiable" in shown


def test_the_owners_own_fix_is_reviewed_in_place_of_an_answer(world):
    another, this = (judged(name, walkthrough=GREETS) for name in ("c2", "c1"))
    world.project().script("final_reviewer", at_first(f"{another}exit"), this)
    held = run(world, A, criterion=SEEN)
    assert (held.status, outcomes(held)) == (4, {"c1": "unverifiable"}), held
    assert "one outcome for each of these" in world.prompt("final_reviewer.run.1", 2)
    world.git("switch", "-q", held.json["branch"])
    (world.repo / "tool.sh").write_text("echo hello\n")
    world.git("add", "tool.sh")
    world.git("commit", "-qm", "Greet")
    done = world.resume()
    assert (done.status, outcomes(done)) == (0, {"c1": "met"}), done


def test_each_risk_that_spans_tasks_has_a_reviewer_and_can_hold_the_run(world):
    close(world.project())
    unsure = result({"outcome": "unverifiable", "why": "It needs load."})
    bare = result({"outcome": "pass", "why": "It looks fine."})
    passes = (world.scripts / "risk_reviewer").read_text()
    world.script("risk_reviewer", by_words({"said to hold, with no evidence": unsure, "r2:": bare}), passes)
    spans = {"r1": ["a", "b"], "r2": ["a", "b"], "r3": ["a"]}
    risks = [{"id": name, "text": "They race.", "tasks": tasks} for name, tasks in spans.items()]
    done = run(world, task("a"), task("b"), risk=risks)
    assert (done.status, outcomes(done)) == (4, {"r1": "pass", "r2": "unverifiable"}), done


GATE = {
    "c1 leaves out these states: empty, loading, error": {"walkthrough": GREETS},
    "needs a walkthrough there, and not tests": {"citations": [{"path": "a.txt", "quote": "a"}]},
    "are not in a.txt": {"walkthrough": GREETS, "citations": [{"path": "a.txt", "quote": "hello"}]},
    "it needs a patch": {"outcome": "not-met"},
}
WALK = {
    "only runs checks": {"walkthrough": [{"command": "echo all ok", "shows": "ok"}]},
    "shows the same in an empty folder": {"walkthrough": [{"command": "echo hi", "shows": "hi"}]},
    'does not show "bye". It gives: hello': {"walkthrough": [GREETS[0] | {"shows": "bye"}]},
}


@pytest.mark.parametrize("reasons", [GATE, WALK])
def test_a_faulty_verdict_gets_one_corrective_turn(world, reasons):
    """Each fault is in the verdict on a criterion of its own."""
    world.project({"tool.sh": "echo hello\n"}, commands={"test": "echo all ok"})
    names = [f"c{number}" for number in range(1, len(reasons) + 1)]
    steps = [GREETS[0] | {"state": state} for state in ("empty", "error", "success")]
    sound = {"walkthrough": steps, "unwalked": [{"state": "loading", "why": "It is instant."}]}
    faulty, mended = (
        result(
            {
                "criteria": [
                    {"id": c, "outcome": "met", "why": "So.", **its}
                    for c, its in zip(names, each, strict=True)
                ]
            }
        )
        for each in (reasons.values(), [sound] * len(names))
    )
    world.script("final_reviewer", at_first(f"{faulty}exit"), mended)
    criteria = [{"id": name, "text": "It greets.", "surface": name} for name in names]
    walks = [walkthrough(surface="c1")] * (reasons is GATE)
    done = run(world, A | {"covers": names, "review": "none"}, criterion=criteria, walkthrough=walks)
    assert (done.status, set(outcomes(done).values())) == (0, {"met"}), done
    assert [each for each in reasons if each not in world.prompt("final_reviewer.run.1", 2)] == []
    assert "The loading state was not walked: It is instant." in done.out


def test_a_standard_run_is_archived_beside_its_receipts_and_teaches_the_next(world):
    close(think(world.project({"notes.txt": "A project.\n"})))
    world.script("reviewer", f'[ "$TOWPATH_ATTEMPT" = 1 ] && {REJECTS.strip()} || {APPROVES}')
    done = world.towpath("run", "Book rooms", "--unattended", "--json")
    assert done.status == 0, done
    assert world.files(done.json["branch"]) == {"notes.txt", "store.txt", "page.txt"}
    ref, folder = f"refs/towpath/{done.json['run']}/receipts", "archive/001-book-rooms"
    assert json.loads(world.git("show", f"{ref}:{folder}/manifest.json"))["outcome"] == "complete"

    sealed = world.git("rev-parse", f"{ref}:{folder}")
    world.towpath("tell", "page", "Sort them.")
    assert world.resume().status == 0
    assert world.git("rev-parse", f"{ref}:{folder}") == sealed
    assert world.towpath("verify", "--json").json["archives"] == [folder, "archive/002-book-rooms"]

    world.git("merge", "-q", done.json["branch"])
    world.towpath("run", "Book more rooms", "--lane", "quick")
    assert "Work went back 3 times" in world.prompt("planner.run.1", 3)
    stale = {"quote": "Pick: In a file", "verdict": "stale", "why": "It is not.", "recommended": "fix-doc"}
    claims = [stale | {"evidence": [{"path": "store.txt", "quote": "store"}]}]
    world.script("auditor", result({"files": [{"path": "towpath:decisions", "claims": claims}]}))
    [drift] = world.towpath("audit", "--json").json["decisions"]
    assert "Pick: In a file" in drift["question"] and "fix-doc" not in drift["options"].values()

    world.git("worktree", "add", "-q", "--detach", str(forged := world.root / "forged"), ref)
    (forged / folder / "plan.md").unlink()
    (forged / folder / "more.md").write_text("All was well.\n")
    (forged / "archive/002-book-rooms/manifest.json").write_text("{}")
    world.git("-C", str(forged), "add", "-A")
    world.git("-C", str(forged), "commit", "-qm", "Tidy")
    world.git("-C", str(forged), "update-ref", ref, "HEAD")
    assert world.towpath("verify", done.json["run"], "--json").json["gaps"] == [
        f"In {folder}, more.md was added.",
        f"In {folder}, plan.md is missing.",
        "In archive/002-book-rooms, manifest.json was altered.",
    ]


@only_long
def test_lessons_are_of_repeated_failures_and_are_capped(world):
    world.project(limits={"attempts": 2})
    finding = {"kind": "correctness", "title": "Wrong. " * 200, "path": "FILE"}
    rejects = result({"findings": [finding]}).replace("FILE", "'$TOWPATH_TASK'.txt")
    world.script("reviewer", rejects)
    world.script("reviewer.once.2", APPROVES)
    assert world.build(task("once"), *(task(f"t{number}") for number in range(9))).status == 1
    world.towpath("run", "Try again")
    taught = [line for line in world.prompt("planner.run.1").splitlines() if "Work went back 2 times" in line]
    assert len(taught) == 8 and max(map(len, taught)) < 330 and "once.txt" not in "".join(taught)
