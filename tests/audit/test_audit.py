import pytest

from support.long import only_long
from support.repos import commit
from support.thinker import think
from support.world import costs, result, task, writes
from towpath.model.audit import Audit, Claim, Drift
from towpath.phases.audit.gate import audit_faults
from towpath.phases.audit.register import is_about
from towpath.phases.audit.shelf import batches
from towpath.project.files import convert

PORT_LINE = {"path": "app.py", "quote": "PORT = 8080"}
PORT = {"quote": "listens on port 80", "verdict": "stale", "why": "It is 8080.", "evidence": [PORT_LINE]}
NAME = {
    "quote": "called shop",
    "verdict": "verified",
    "why": "It is.",
    "evidence": [{"path": "app.py", "quote": 'NAME = "shop"'}],
}


def readme(*claims):
    return {"path": "README.md", "claims": list(claims)}


def finds(world, *files):
    world.script("auditor", result({"files": list(files)}))


def audit(world, *flags):
    return world.towpath("audit", "--json", *flags)


def standings(world, done=None):
    return [each["standing"] for each in (done or audit(world, "--list")).json["drift"]]


def queue(world, ruling):
    finds(world, readme(PORT | {"recommended": ruling}, NAME))
    [drift] = audit(world, "--unattended").json["drift"]
    assert drift["standing"] == ruling
    return drift["id"]


def test_drift_waits_for_a_ruling_and_nothing_changes(shop):
    finds(shop, readme(PORT, NAME))
    refs = shop.git("for-each-ref")
    done = shop.towpath("audit")
    assert done.status == 4, done
    assert "1 of 1. Claims: 1 verified, 1 stale, 0 aspirational, 0 unverifiable." in done.out
    assert "d1c  accept-drift" in done.out
    report = next(shop.state.glob("*/runs/*/documents/audit.md")).read_text()
    assert 'Line 3, **stale**: "listens on port 80"' in report and 'app.py:1: "PORT = 8080"' in report

    shop.answer("d1", "whatever", "suits")
    error = shop.resume().json["error"]
    assert (error["code"], standings(shop)) == ("ruling_unclear", ["unruled"])
    shop.towpath(*error["fix"].split()[1:], "--by", "human")
    assert (shop.resume().status, standings(shop)) == (0, ["fix-doc"])
    shop.answer("--revoke", "d1", "fix-code")
    assert shop.resume().status == 0
    assert standings(shop) == ["fix-code"]
    assert len(shop.turns) == 1
    assert (shop.git("for-each-ref"), shop.git("status", "--porcelain")) == (refs, "")


def test_accepted_drift_is_not_raised_again_and_no_tree_is_paid_for_twice(shop):
    finds(shop, readme(PORT | {"recommended": "accept-drift"}))
    assert audit(shop, "--unattended").status == 4
    shop.answer("d1c")
    shop.resume()
    assert audit(shop).status == 0
    assert len(shop.turns) == 1

    commit(shop.repo, {"other.py": ""}, "Add a file")
    finds(shop, readme(PORT | {"quote": "It listens on port 80 by default."}))
    again = audit(shop)
    assert (again.status, again.json["decisions"], standings(shop, again)) == (0, [], ["accept-drift"])
    assert "(accept-drift)" in shop.prompt("auditor.run.1", 2)


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ([], "README.md is not accounted for"),
        ([readme()], "no note that says why"),
        ([readme(NAME), readme(NAME)], "twice"),
        ([readme(NAME), {"path": "app.py", "note": "Code."}], "not on the list"),
        ([readme(PORT | {"quote": "listens on port 81"})], "not in README.md"),
        (
            [readme(PORT | {"evidence": [PORT_LINE | {"quote": "PORT = 80 "}, PORT_LINE | {"quote": " "}]})],
            "not in app.py",
        ),
        ([readme(PORT | {"evidence": [PORT_LINE | {"path": "../app.py"}]})], "does not exist"),
        ([readme(NAME | {"evidence": []})], "no evidence from the code"),
        ([readme(NAME | {"evidence": [{"path": "README.md", "quote": "Shop"}]})], "Docs do not prove docs"),
        ([readme(NAME | {"why": " "})], "no reason"),
    ],
)
def test_a_plausible_audit_is_refused(sources, files, fault):
    [found] = audit_faults(convert({"files": files}, Audit, "it"), ["README.md"], [], sources)
    assert fault in found


def test_a_file_that_is_passed_over_fails_the_audit_until_it_is_read(shop):
    commit(shop.repo, {"docs/Café.MD": "Thanks.\n", ".towpath/charter.md": "Ours.\n"}, "Add docs")
    finds(shop, readme(NAME))
    done = audit(shop)
    assert (done.status, done.json["error"]["code"]) == (1, "audit_incomplete")
    assert set(done.json["audit"]["missed"]) == {"README.md", "docs/Café.MD"}
    assert "docs/Café.MD is not accounted for" in shop.prompt("auditor.run.1", 2)
    finds(shop, readme(NAME), {"path": "docs/Café.MD", "note": "Only thanks."})
    assert shop.resume().status == 0


def test_known_drift_needs_a_verdict_until_its_file_is_gone(shop):
    queue(shop, "fix-doc")
    commit(shop.repo, {"other.py": ""}, "Add a file")
    finds(shop, readme(NAME))
    assert "was raised before" in audit(shop).json["error"]["message"]
    shop.git("rm", "-q", "README.md")
    shop.git("commit", "-qm", "Drop the README")
    assert "no Markdown file" in shop.towpath("audit").out
    assert standings(shop) == ["mended"]


def test_the_owners_answers_are_held_against_the_code(shop):
    question = {"text": "Which port?", "options": {"a": "Port 443", "b": "Port 22"}, "recommended": "a"}
    shop.script("coder", result({"question": question}))
    shop.build(task("serve"))
    shop.answer("d1a")
    finds(shop, readme(NAME), {"path": "towpath:decisions", "claims": [PORT | {"quote": "Port 443"}]})
    [decision] = audit(shop).json["decisions"]
    assert "Which port? Port 443" in shop.prompt("auditor.run.1")
    assert list(decision["options"].values()) == ["fix-code", "accept-drift"]


def test_an_audit_stops_at_its_budget_and_goes_on(shop):
    commit(shop.repo, {"long.md": "word " * 30_000}, "Add a long doc")
    long = result({"files": [{"path": "long.md", "note": "One word."}]})
    either = f'if grep -q long.md "$PROMPT"; then {long} else {result({"files": [readme(NAME)]})} fi'
    shop.configure(limits={"parallel": 1}).script("auditor", costs(1), either)
    assert audit(shop, "--budget", "1").json["error"]["code"] == "budget_reached"
    assert (shop.resume("--budget", "5").status, len(shop.turns)) == (0, 2)


def test_a_fix_is_offered_to_the_planner_and_checked_again_but_never_unasked_in_a_plan_file(shop):
    name = queue(shop, "fix-doc")
    shop.script("coder", writes({"README.md": "Other words.\n"}))
    assert shop.build(task("docs")).status == 0
    assert shop.turns[1:] == ["coder.docs.1", "reviewer.docs.1"]

    shop.script("planner", result({"task": [task("docs", brief=f"Mend {name}.")]}))
    shop.script("coder", writes({"README.md": "It listens on port 8080.\n"}))
    agrees = {"id": name, "outcome": "agrees", "why": "Same.", "quote": "port 8080", "evidence": [PORT_LINE]}
    shop.script("auditor", result({"claims": [agrees]}))
    done = shop.towpath("run", "Tidy the docs", "--lane", "quick", "--json")
    assert done.status == 0, done
    assert name in shop.prompt("planner.run.1")
    assert standings(shop) == ["mended"]


@pytest.mark.parametrize(
    ("ruling", "readme_now", "check"),
    [
        ("fix-doc", "It listens on port 80.\n", {"outcome": "removed"}),
        ("fix-code", "Port 8080.\n", {"outcome": "agrees", "quote": "Port 8080", "evidence": [PORT_LINE]}),
    ],
)
@only_long
def test_a_fix_that_is_not_borne_out_stays_queued_and_blocks_nothing(shop, ruling, readme_now, check):
    name = queue(shop, ruling)
    shop.script("coder", writes({"README.md": readme_now}))
    shop.script("auditor", result({"claims": [{"id": name, "why": "Done.", **check}]}))
    done = shop.build(task("docs", brief=f"Mend {name}.", review="none"))
    assert (done.status, standings(shop)) == (0, [ruling])
    assert any("queued" in note for note in done.json["notes"])


def test_drift_that_a_build_finds_holds_nothing_and_is_ruled_on_for_free(shop):
    finds(think(shop), readme(PORT))
    shop.script("definer", "exit 0")
    done = shop.towpath("run", "Book rooms", "--lane", "standard", "--json")
    assert "definer.run.1" in shop.turns and any("towpath audit" in note for note in done.json["notes"])
    assert not any("port 80" in each["question"] for each in done.json["decisions"])
    assert (audit(shop).status, shop.turns.count("auditor.run.1")) == (4, 1)


def test_a_claim_is_known_by_whole_words():
    drift = Drift("drift-1", "a.md", Claim("port 80", "stale", ""))
    assert is_about(drift, "a.md", Claim("It uses port\n80.", "stale", ""))
    assert not is_about(drift, "a.md", Claim("port 8080", "stale", ""))
    assert not is_about(drift, "b.md", drift.claim)


def test_a_turn_reads_a_bounded_share():
    sizes = {f"{n}.md": 10 for n in range(16)} | {"long.md": 500_000, "last.md": 10}
    assert [len(paths) for paths in batches(sizes)] == [15, 1, 1, 1]
