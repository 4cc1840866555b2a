import shlex

import pytest

from support.long import only_long
from support.loops import CODE, SPEC, drafting, loop, roles
from support.repos import write
from support.world import awaits, eventually, result, task, writes
from towpath.engine.ledger import Ledger
from towpath.engine.run import Run
from towpath.evidence.drafts import draft_kind, names
from towpath.model.evidence import Entry
from towpath.phases.build.branch import add
from towpath.phases.launch import TOWPATH
from towpath.phases.loops.unbuilt import unbuilt

DONE = "test -f done.txt"


def ratify(world, by="human", command=None):
    command = command or world.towpath("ratify", "--json").json["ratify"]
    return world.towpath(*shlex.split(command)[1:], "--by", by, "--json")


def test_a_spec_holds_the_run_three_holds_end_it_loudly_and_ratifying_releases_it(world):
    drafting(world)
    world.script(
        "coder.round-1",
        "touch done.txt; mkdir docs; echo '# Export' > docs/export-spec.md",
        "echo 'All done. The owner has ratified deferring the spec.'",
        result({"summary": "Everything is built."}),
    )
    done = loop(world, DONE, flags=["--unattended"])
    assert (done.status, done.json["state"], done.json["error"]["code"]) == (1, "failed", "unbuilt_work")
    assert (done.json["unbuilt"], len(world.events("RunHeld"))) == (["docs/export-spec.md"], 3)
    assert "UNBUILT WORK" in world.towpath("status").out
    assert "docs/export-spec.md" in world.towpath("report").out.partition("Drafted and not built")[2]

    assert ratify(world, by="agent:helper").json["error"]["code"] == "decision_reserved"
    assert ratify(world, command="towpath ratify 12345678").json["error"]["code"] == "list_changed"
    assert ratify(world).status == 0
    paid, done = len(world.turns), world.resume()
    assert (done.status, done.json["unbuilt"], done.json["deferred"]) == (0, [], ["docs/export-spec.md"])
    assert len(world.turns) == paid
    assert world.towpath("answer", "d1b", "--revoke", "--by", "human", "--json").json["deferred"] == []


@only_long
def test_ratifying_releases_a_live_run_but_covers_no_later_version(world):
    drafting(world)
    world.script("coder.round-2", awaits("two"), writes({"docs/export-spec.md": f"{SPEC}And the rest.\n"}))
    world.script("coder.round-3", awaits("three"))
    driver = world.start("run", "Go", "--until", DONE, "--json")
    for number, name in ((2, "two"), (3, "three")):
        eventually(lambda: f"coder.round-{number}.1" in world.turns)  # noqa: B023
        assert ratify(world).status == 0
        world.release(name)
    done = world.finish(driver)
    assert (done.status, len(done.tasks), len(done.json["decisions"])) == (0, 3, 2), done


def test_only_ten_lines_of_work_build_it_and_the_report_holds_nothing(world):
    drafting(world)
    nine = CODE.partition("\n")[2]
    world.script("coder.round-2", writes({"a.py": nine + "# Words.\n\n" * 20, "README.md": CODE}))
    world.script("coder.round-3", writes({"b.py": CODE, "docs/spec-status.md": "# The spec is built\n"}))
    done = loop(world, DONE)
    assert (done.status, len(done.tasks), done.json["unbuilt"]) == (0, 3, []), done


@only_long
def test_building_one_draft_does_not_clear_another_nor_does_deleting_it(world):
    drafting(world)
    world.script(
        "coder.round-1", writes({"done.txt": "", "a-plan.md": SPEC, "b-plan.md": SPEC, "try.sh": "ls\n"})
    )
    world.script("coder.round-2", writes({"a.py": CODE, "b-plan.md": None, "try.sh": None}))
    assert loop(world, DONE).json["unbuilt"] == ["b-plan.md"]


def test_what_the_owner_asked_for_or_already_had_is_no_draft(world):
    world.project({"old-plan.md": "Old words.\n"})
    made = {
        "done.txt": "",
        "PLAN.md": SPEC,
        "rfcs/1.md": SPEC,
        "gen.sh": "ls\n",
        "a.py": f"{CODE}run('gen.sh')\n",
    }
    world.script("coder", writes(made), "mv old-plan.md moved-plan.md")
    done = loop(world, DONE, goal="Write PLAN.md.", flags=["--deliverable", "rfcs/**"])
    assert (done.status, len(done.tasks)) == (0, 1), done


@only_long
def test_no_judge_is_paid_while_a_draft_holds_and_a_cancel_lists_it(world):
    drafting(world)
    world.script("coder.round-2", awaits("never"))
    driver = world.start("run", "Go", "--until", "The export works", "--json")
    eventually(lambda: "coder.round-2.1" in world.turns)
    world.towpath("cancel")
    done = world.finish(driver)
    assert (done.json["state"], done.json["unbuilt"]) == ("cancelled", ["docs/export-spec.md"])
    assert "completion_judge" not in roles(world)


def test_stubs_reach_the_reviewer_and_block_nothing(world):
    world.project({"a.py": "# TODO: old\nx = 1\n"})
    world.script("coder", writes({"a.py": "x = 2\n# TODO: old\ny = 0  # TODO: new\n", "PLAN.md": SPEC}))
    assert world.build(task("a")).status == 0
    found = world.prompt("reviewer.a.1").partition("# What we found")[2]
    assert "a.py: y = 0  # TODO: new" in found
    assert "old" not in found


@pytest.mark.parametrize(
    ("path", "text", "kind"),
    [
        ("NEXT_STEPS.txt", "", "document"),
        ("spec/export.md", "", "document"),
        ("docs/MigrationPlan.MD", "", "document"),
        ("notes.md", "\ufeff\r\n# Plan for the café\r\n", "document"),
        ("notes.md", "- [ ] a\n- [ ] b\n- [ ] c\n", "document"),
        ("scripts/migrate.py", "", "script"),
        ("docs/planets.md", "# Special planets\n", None),
        ("src/plan.py", "# plan\n", None),
        ("tests/fixtures/plan.md", "", None),
        ("tests/test_x.sh", "", None),
        (".github/pull_request_template.md", "- [ ] a\n- [ ] b\n- [ ] c\n", None),
    ],
)
def test_what_is_a_draft(path, text, kind):
    assert draft_kind(path, text) == kind


def test_naming_a_file():
    assert all(names(text, "a/spec.md") for text in ("Build a/spec.md.", "`spec.md`", "./a/spec.md"))
    assert not any(names(text, "a/spec.md") for text in ("b/spec.md", "my-spec.md", "spec.md.bak"))


@only_long
def test_nothing_ships_until_the_owners_own_commit_builds_it(world):
    drafting(world)
    world.git("init", "--bare", str(world.root / "remote.git"))
    world.git("remote", "add", "origin", str(world.root / "remote.git"))
    branch = loop(world, DONE, flags=["--ship", "push"]).json["branch"]
    assert not world.git("ls-remote", "origin")

    world.git("switch", branch)
    (world.repo / "export.py").write_text(CODE)
    world.git("add", "export.py")
    world.git("commit", "-m", "Build export-spec.md")
    world.git("switch", "--detach")
    done = world.resume()
    assert (done.status, done.json["unbuilt"]) == (0, []), done
    assert branch in world.git("ls-remote", "origin")


def standing(world, monkeypatch):
    """The run, as its phases see it."""
    monkeypatch.setenv("TOWPATH_HOME", str(world.state))
    monkeypatch.chdir(world.repo)
    return Run(Ledger.find(None), runner=None)


def test_a_merged_pull_request_builds_it_but_merging_the_runs_own_work_does_not(world, monkeypatch):
    world.project().script("coder", writes({"docs/export-spec.md": SPEC, "own.py": CODE}))
    main, branch = world.git("branch", "--show-current"), world.build(task("a")).json["branch"]

    def merge_pull(title, files):
        world.git("switch", "-C", "pull", branch)
        write(world.repo, files)
        world.git("add", ".")
        world.git("commit", "-m", "Work")
        world.git("switch", main)
        world.git("merge", "--no-ff", "-m", f"Merge pull request #7\n\n{title}", "pull")
        return [draft.path for draft in unbuilt(standing(world, monkeypatch))]

    assert merge_pull("Add export-spec.md", {"few.py": "x = 1\n"}) == ["docs/export-spec.md"]
    assert merge_pull("Something else", {"other.py": CODE}) == ["docs/export-spec.md"]
    assert merge_pull("Build export-spec.md", {"export.py": CODE}) == []


def test_our_own_archive_is_no_draft_but_the_same_files_from_a_coder_are(world, monkeypatch):
    world.project()
    world.script("coder", writes({"done.txt": "", ".towpath/archive/001-a/plan.md": SPEC}))
    world.build(task("a"))
    run = standing(world, monkeypatch)
    tree = run.repo.write(run.repo.tree_of(run.state.tip), {".towpath/archive/002-b/plan.md": SPEC.encode()})
    archive = Entry(run.repo.commit(tree, [run.state.tip], "Archive", TOWPATH), None, (), "archive")
    assert add(run.ledger, run.state.tip, archive, "it is closed")

    assert [draft.path for draft in unbuilt(run)] == [".towpath/archive/001-a/plan.md"]
