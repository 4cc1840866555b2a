from collections import Counter

import msgspec
import pytest
import tomlkit

from support.long import only_long
from support.loops import loop
from support.repos import git
from support.world import result, task, writes
from towpath import prompts
from towpath.git import Repository
from towpath.model.errors import BadInput
from towpath.model.results import Finding, Review
from towpath.phases.judges import JUDGES, REVIEW
from towpath.phases.ratchet.cases import gather, pose, shipped, shown_in

APPROVES = result({"findings": []})
GIVEN = {"goal": "Go", "words": "No.", "work_left": "All"}


@pytest.mark.parametrize("role", JUDGES)
def test_the_shipped_cases_cover_each_verdict_and_give_no_label_away(world, role):
    repo, judge, cases = Repository.discover(world.project().repo), JUDGES[role], shipped(role)
    counts = Counter(verdict for case in cases for verdict in case.right)
    assert min(counts[verdict] for verdict in judge.verdicts) >= 3
    assert {case.labelled_by for case in cases} == {"model"}
    for case in cases:
        posed = pose(repo, role, case)
        shown = msgspec.msgpack.decode(posed.shown, type=judge.case)
        text = prompts.render(role, **judge.values(shown))
        assert world.files(posed.commit) == {*case.before, *case.files}
        assert (case.why in text, case.id in text) == (False, False)
        assert all(f"+++ b/{path}" in text for path in case.files if hasattr(shown, "diff"))


def test_a_review_blocks_by_a_finding_or_by_an_edit_that_it_does_not_accept():
    case = next(shown_in(each, "reviewer") for each in shipped("reviewer") if "edits" in each.given)
    accepted = (f"./{case.edits[0].path}",)
    reviews = [Review((Finding("x", kind),), accepted) for kind in ("style", "security", None)] + [Review(())]
    assert [REVIEW.verdict(case, review) for review in reviews] == ["approve", "block", "block", "block"]


@only_long
def test_a_saved_review_is_asked_again_word_for_word_in_a_clone(world):
    world.project({"old.txt": "Old.\n", "kept.txt": "Kept.\n"})
    odd = '\n"""Café\\n\r\n\x1b[0m\t"'
    world.script("coder", writes({"odd.txt": odd, "a.py": 'x = """\n\\\n""""', "old.txt": None}))
    world.script("coder.b", "printf 'a\\0b' > b.bin")
    world.build(task("a"), task("b", needs=["a"]))
    assert [each["verdict"] for each in world.towpath("case", "--json").json["turns"]] == ["approve"] * 2

    saved = world.towpath("case", "1", "--expect", "block", "--name", "missed", "--json").json["path"]
    other = world.towpath("case", "2", "--json").json
    assert world.towpath("case", "2", "--name", "missed", "--json").json["error"]["code"] == "bad_cases"
    assert world.towpath("case", "3", "--json").json["error"]["code"] == "bad_turn"
    cases = {case.id: case for case in gather(world.repo, "reviewer", ())[len(shipped("reviewer")) :]}
    assert [(case.right, case.labelled_by) for case in cases.values()] == [
        (("approve",), "model"),
        (("block",), "owner"),
    ]
    assert (cases["missed"].files["odd.txt"], other["left_out"]) == (odd, ["b.bin"])

    git(world.root, "clone", "--no-local", "--single-branch", "repo", "clone")
    world.repo = world.root / "clone"
    world.configure()
    (world.root / "new.md").write_text('New.\n{% include "reviewer.md" %}')
    world.script("reviewer", 'ls > "$PROMPT.files"; "$TOWPATH_TOOL" > "$PROMPT.tools" || true', APPROVES)
    done = world.towpath("eval", "reviewer", "--against", "../new.md", "--cases", saved, "--json")

    assert done.json["eval"]["cells"][0]["current"] == ["approve"], done
    first = world.prompt("reviewer.a.1")
    assert {world.prompt("reviewer.run.1", nth) for nth in (1, 2)} == {first, f"New.\n{first}"}
    assert (world.shared / "reviewer.run.1.1/prompt.files").read_text() == "a.py\nkept.txt\nodd.txt\n"
    assert "run_check" not in (world.shared / "reviewer.run.1.1/prompt.tools").read_text()


def test_a_judges_turn_is_saved_with_all_that_it_was_shown(world):
    world.project().script("completion_judge", result({"met": True, "reason": "I looked."}))
    loop(world, "The export works")

    assert world.towpath("case", "2", "--expect", "block", "--json").json["error"]["code"] == "bad_cases"
    assert world.towpath("case", "2", "--expect", "not_met").status == 0
    saved = gather(world.repo, "completion_judge", ())[-1]
    shown = prompts.render("completion_judge", case=shown_in(saved, "completion_judge"))
    assert (shown, saved.files) == (world.prompt("completion_judge.run.1"), {"round-1.txt": "round-1\n"})


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"expect": "yes"}, "verdicts are: no_stop, blocker, excuse"),
        ({"expect": []}, "verdicts are"),
        ({"id": "a/b"}, "not a name"),
        ({"given": GIVEN | {"time": "1h"}}, "unknown key 'time'"),
        ({"given": {"goal": "Go"}}, "'words' is missing"),
        ({"files": {"../x": ""}}, "not a path"),
        ({"files": {".GIT/config": ""}}, "not a path"),
        ({"files": {"a": "", "a/b": ""}}, "inside a file"),
    ],
)
def test_a_faulty_case_is_named(tmp_path, fields, words):
    case = {"id": "a", "expect": "excuse", "given": GIVEN} | fields
    (path := tmp_path / "cases.toml").write_text(tomlkit.dumps({"role": "stop_judge", "case": [case]}))
    with pytest.raises(BadInput) as caught:
        gather(tmp_path, "stop_judge", [path])
    assert words in f"{caught.value.problem.message} {caught.value.problem.fix}"
