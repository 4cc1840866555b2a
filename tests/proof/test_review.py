"""What findings come to, and what reviewers are shown."""

from proof.cases import evidence
from support.world import result, task, writes

APPROVAL = result({"findings": []})


def finding(kind, title="A flaw", **place):
    return {"kind": kind, "title": title, "path": "README.md", "line": 1, **place}


def finds(*findings, **more):
    return result({"findings": findings, **more})


def standings(world, name):
    return [(each["standing"], each["voice"]) for each in evidence(world)[name].get("remarks", ())]


def with_second_agent(world, **tables):
    agent = {"kind": "command", "command": ["/bin/sh", str(world.scripts / "agent")]}
    other = {"kind": "command", "command": ["/usr/bin/env", "OTHER=1", *agent["command"]]}
    roles = {"default": "main", **tables.pop("roles", {})}
    return world.project(
        agents={"main": agent, "other": other}, roles=roles, limits={"attempts": 1}, **tables
    )


def test_correctness_and_security_block_while_docs_and_style_are_carried(world):
    kinds = ["correctness", "security", "docs", "style"]
    world.project(limits={"attempts": 1})
    for kind in kinds:
        world.script(f"reviewer.{kind}", finds(finding(kind, f"A flaw of {kind}")))

    done = world.build(*map(task, kinds))

    assert list(done.states.values()) == ["blocked", "blocked", "landed", "landed"], done
    assert standings(world, "docs") == [("carried", "main")]
    assert "A flaw of style" in world.towpath("status").out


def test_a_missing_kind_or_dead_citation_is_corrected_for_free_and_blocks_if_it_stays(world):
    flawed = {
        "kindless": finding(None),
        "line": finding("style", line=99),
        "path": finding("docs", path="no"),
    }
    world.project(limits={"attempts": 1})
    for name, each in flawed.items():
        world.script(f"reviewer.{name}", finds(each))
        world.script(f"reviewer.{name}-mended", finds(each), f"[ $NTH = 1 ] || {finds(finding('style'))}")

    done = world.build(*(task(name + ending) for name in flawed for ending in ("", "-mended")))

    assert list(done.states.values()) == ["blocked", "landed"] * 3, done
    assert done.tasks["line"]["reason"] == "the review found: A flaw (README.md:99)"
    assert "it has no kind" in world.prompt("reviewer.kindless.1", nth=2)
    assert "it cites no line that exists" in world.prompt("reviewer.line.1", nth=2)


def test_a_reviewer_that_says_nothing_approves_nothing(world):
    world.project().script("reviewer", "true")
    assert "the review is incomplete" in world.build(task("a")).tasks["a"]["reason"]


def test_depths_are_no_reviewer_one_or_two_lenses_of_which_either_blocks(world):
    world.project(limits={"attempts": 1})
    world.script(
        "reviewer.deep", APPROVAL, f'! grep -q "try to break it" "$PROMPT" || {finds(finding("security"))}'
    )

    done = world.build(*(task(depth, review=depth) for depth in ("none", "full", "deep")))

    assert done.states == {"none": "landed", "full": "landed", "deep": "blocked"}, done
    reviews = sorted(turn for turn in world.turns if turn.startswith("reviewer"))
    assert reviews == ["reviewer.deep.1", "reviewer.deep.1", "reviewer.full.1"]
    assert sorted("sentence by sentence" in world.prompt("reviewer.deep.1", n) for n in (1, 2)) == [
        False,
        True,
    ]


def test_the_panel_neither_blocks_nor_outvotes_nor_is_missed(world):
    with_second_agent(world, review={"panel": ["other"]})
    bug = finds(finding("correctness"))
    world.script("reviewer.advised", APPROVAL, f'[ -z "$OTHER" ] || {bug}')
    world.script("reviewer.refused", APPROVAL, f'[ -n "$OTHER" ] || {bug}')
    world.script("reviewer.silent", f'[ -n "$OTHER" ] || {APPROVAL}')

    done = world.build(task("advised"), task("refused"), task("silent"))

    assert done.states == {"advised": "landed", "refused": "blocked", "silent": "landed"}, done
    assert standings(world, "advised") == [("advisory", "other (panel)")]


def test_a_skeptic_refutes_only_a_deep_finding_and_only_with_a_citation(world):
    with_second_agent(world, roles={"skeptic": "other"})
    world.script(
        "reviewer", APPROVAL, f'grep -q "try to break it" "$PROMPT" || {finds(finding("correctness"))}'
    )
    for name, line in (("cited", 1), ("uncited", 99), ("full", 1)):
        refutation = {"finding": 1, "why": "It is right.", "path": "README.md", "line": line}
        world.script(f"skeptic.{name}", result({"refuted": [refutation]}))

    done = world.build(task("cited", review="deep"), task("uncited", review="deep"), task("full"))

    assert done.states == {"cited": "landed", "uncited": "blocked", "full": "blocked"}, done
    assert standings(world, "cited") == [("refuted", "main (contract)")]


def test_a_second_review_sees_the_earlier_findings_and_what_changed_since(world):
    world.project()
    world.script("coder.a.1", "echo first > a.txt")
    world.script("coder.a.2", "echo second > b.txt")
    world.script("reviewer.a.1", finds(finding("correctness", "Off by one")))

    assert world.build(task("a", files=["a.txt"])).status == 0

    before, last_review = world.prompt("reviewer.a.2").split("# The last review")
    assert "outside the task's list: b.txt" in before and "Its tests: unproven" in before
    assert "Off by one" in last_review and "+second" in last_review and "+first" not in last_review


def changes_behaviour(world, test="sh tests/one.sh"):
    files = {"one.txt": "1", "tests/one.sh": "grep 1 one.txt"}
    world.project(files, commands={"test": test}, limits={"attempts": 1})
    edits = {"one.txt": "2", "tests/one.sh": "grep 2 one.txt", "tests/test_new.sh": "", "Makefile": ""}
    world.script("coder", writes(edits))


def test_a_reviewer_may_accept_the_one_edit_that_bears_the_load(world):
    changes_behaviour(world)
    world.script("reviewer", finds(accepted=["tests/one.sh"]))

    done = world.build(task("a"))

    assert done.status == 0, done
    assert "with the base's tests and settings, test exited with 1" in world.prompt("reviewer.a.1")
    assert [(e["path"], e["allowed_by"]) for e in evidence(world)["a"]["judge_edits"]] == [
        ("tests/one.sh", "reviewer")
    ]
    assert "load-bearing edit to tests/one.sh" in world.towpath("status").out


def test_an_edit_needs_both_lenses_and_with_no_review_the_plan(world):
    changes_behaviour(world)
    world.script(
        "reviewer", APPROVAL, f'grep -q "try to break it" "$PROMPT" || {finds(accepted=["tests/one.sh"])}'
    )

    done = world.build(task("deep", review="deep"), task("none", review="none"))

    assert all("nobody accepted" in each["reason"] for each in done.tasks.values()), done


def test_an_edit_that_a_slow_suite_shows_late_is_put_to_the_reviewer(world):
    slow_at_first = (
        f"! mkdir {world.shared}/slow || sleep 2.1; for test in tests/*; do sh $test || exit; done"
    )
    world.project({"one.txt": "1", "tests/z.sh": "grep 1 one.txt"}, commands={"test": slow_at_first})
    world.script("coder", writes({"one.txt": "2", "tests/test_a.sh": "echo 1 > one.txt"}))
    world.script("reviewer", finds(accepted=["tests/test_a.sh"]))

    assert world.build(task("a")).status == 0

    assert ["It passes only because" in world.prompt("reviewer.a.1", n) for n in (1, 2)] == [False, True]
