import json
import re
from pathlib import Path

from support.long import only_long
from support.night import code, recorded
from support.voices import both, decision_on, finding, outcomes
from support.world import awaits, eventually, result, task

PLAIN = ("product", "developer", "engineering")


def challenge(place, target="sqlite", **fields):
    return finding(f"Rethink {place}", place, kind="challenge", action="replace", target=target, **fields) | {
        "resolution": f"Use {target}."
    }


def test_three_revisions_with_every_mishap(desk):
    world, voices = desk.world, desk.voices
    guard = finding("Guard the index", "store", command="test -f store.txt")
    voices.say("product", 1, [guard], [guard])
    voices.say("developer", 1, [challenge("api")], [challenge("api")])
    voices.say("engineering", 1, [challenge("store"), challenge("docs")])
    voices.do(2, "engineering", 1, "exit 1")
    first = desk.review()
    assert first.status == 4, first
    assert list(first.json["plan_review"]["lenses"].values()) == [
        "complete",
        "skipped",
        "complete",
        "degraded",
    ]
    assert any("engineering review of version 1 is degraded" in note for note in first.json["notes"])
    assert outcomes(first) == {"p1": "obligation", "p2": "open", "p3": "open", "p4": "open"}
    voices.new_turns()

    # A partial answer, and the same plan again.
    assert world.answer("d2b", "d4a").status == 0
    refused = desk.review()
    assert code(refused) == (3, "plan_unchanged") and str(desk.file) in refused.json["error"]["message"]
    assert code(desk.review("--fresh")) == code(desk.revise()) == (3, "plan_unchanged")

    desk.edit(api={"brief": "Build it on sqlite."})
    voices.say("engineering", 2, [challenge("store", "files")])
    second = desk.revise()
    assert "To run: developer experience, engineering. That is 4 turns, about $0.40" in second.err
    assert voices.new_turns() == both(2, "developer", "engineering")
    assert "p2 in api: Rethink api\n  applied: Change the plan: Use sqlite." in voices.prompt(
        2, "developer", 2
    )
    assert [outcomes(second)[name] for name in ("p2", "p3", "p5")] == ["applied", "overtaken", "open"]
    assert code(world.answer("d3b", "d5a")) == (3, "decision_superseded")
    assert code(world.answer("d2b")) == (3, "already_answered")
    assert world.answer("d5a").status == 0
    assert world.resume("--unattended").status == 0

    # A screen, and a kill while its voices are at work.
    desk.edit(screen={"files": ["web/List.tsx"]})
    voices.do(1, "design", 3, awaits("go"))
    driver = world.start("plan", "revise", desk.file)
    eventually(lambda: (world.shared / "plan_reviewer.design.3.prompt").exists())
    driver.kill()
    driver.communicate()
    desk.edit(docs={"brief": "Write it well."})
    assert code(desk.revise()) == (3, "turns_open")
    world.release("go")
    third = world.resume()
    assert third.status == 0 and third.json["plan_review"]["plan_version"] == 3, third
    assert voices.new_turns() == both(3, "design", *PLAIN)

    last = desk.revise()
    assert last.status == 0 and voices.new_turns() == both(4, "design", *PLAIN)
    approvals = [each["superseded"] for each in last.json["decisions"] if "Approve" in each["question"]]
    assert approvals == [True, True, False]
    assert len(set(last.json["plan_review"]["versions"])) == 4
    assert world.towpath("verify", "--json").json["verified"]

    record = Path(last.json["plan_review"]["record"])
    links = [record.parent / link for link in re.findall(r"\]\((.*?)\)", record.read_text())]
    assert len(links) == 4 + 5 + 4 + 8 + 8 and all(link.exists() for link in links)
    assert json.loads(links[4].read_text())["findings"][0]["title"] == "Guard the index"
    links[4].write_text('{"findings": []}')
    links[0].unlink()
    broken = world.towpath("verify", "--json")
    assert broken.status == 1 and broken.json["gaps"] == [
        "In plan-review, version 1 is missing.",
        *(f"In plan-review, voice {n} of the product lens at version 1 was altered." for n in (1, 2)),
    ]


NEW = {"brief": "Do it another way."}


DESIGN_ON = ("design", "developer", "engineering")
CHANGES = [
    # The answer to the challenge in each task, the edits, the flags, and the lenses that run again.
    ({"docs": "b"}, {"docs": NEW}, (), ("engineering",)),
    ({"api": "b", "docs": "b"}, {"api": NEW, "docs": {"title": "Say it"}}, (), ("developer", "engineering")),
    ({"store": "b", "api": "a"}, {"store": NEW}, (), PLAIN),
    ({"docs": "b"}, {"docs": {"title": "Tell it"}, "api": {"title": "Serve it"}}, (), PLAIN),
    ({"docs": "b"}, {"api": {"title": "Offer it"}}, ("--applies", "ITS_ID"), PLAIN),
    ({"docs": "a"}, {"docs": {"title": "Show it"}}, (), PLAIN),
    ({"docs": "b"}, {"docs": {"files": ["a.css"]}}, (), DESIGN_ON),
    ({}, {}, ("--design", "light"), DESIGN_ON),
    ({"api": "b", "docs": "b"}, {"docs": {"title": "Put it"}}, (), ()),  # The api's change is still owed.
]


def test_the_turns_that_each_change_reruns(desk):
    for version in range(1, len(CHANGES) + 1):
        for lens, place in zip(PLAIN, desk.tasks, strict=True):
            desk.voices.say(lens, version, [challenge(place)])
    done = desk.review()
    assert desk.voices.new_turns() == both(1, *PLAIN)
    for version, (answers, edits, flags, reruns) in enumerate(CHANGES, 2):
        latest = {each["place"]: each for each in done.json["plan_review"]["findings"]}
        if answers:
            desk.world.answer(*(latest[place]["decision"] + option for place, option in answers.items()))
        desk.edit(**edits)
        done = desk.revise(*(flag.replace("ITS_ID", latest["docs"]["id"]) for flag in flags))
        assert done.json["plan_review"]["plan_version"] == version
        assert desk.voices.new_turns() == both(version, *reruns), (answers, edits)
    assert "is still owed, as api is unchanged" in done.err


@only_long
def test_a_dry_run_and_a_comment_change_nothing_and_an_override_lasts(desk):
    assert desk.review("--unattended", "--design", "off").status == 0
    desk.voices.new_turns()
    desk.file.write_text(f"# A comment.\n{desk.file.read_text()}")
    assert code(desk.revise()) == (3, "nothing_to_revise")
    desk.edit(screen={"files": ["views/"]})
    assert code(desk.review()) == (3, "plan_changed")
    told = desk.revise("--dry-run").json
    assert (told["turns"], told["estimate_usd"], told["voids"]) == (6, 0.6, ["d1"])
    assert desk.voices.new_turns() == []
    design = desk.revise().json["plan_review"]["design"]
    assert (design["surface"], design["depth"]) == ("yes", "off")
    assert desk.voices.new_turns() == both(2, *PLAIN)


@only_long
def test_what_was_accepted_is_not_dropped_in_silence(desk):
    said = [finding("Lock it", "store"), finding("Link it", "docs"), challenge("api", command="test -f db")]
    desk.voices.say("product", 1, said, said)
    desk.review("--unattended")
    desk.world.answer("d3b")
    desk.edit(store=None, docs=None, api=NEW)
    refused = desk.revise()
    assert code(refused) == (3, "obligation_dropped") and "store is gone" in refused.err
    desk.edit(db={"brief": "Build the store [p1]."})
    assert code(desk.revise("--drop", "p9")) == (2, "no_finding")
    done = desk.revise("--drop", "p2")
    assert outcomes(done) == {"p1": "obligation", "p2": "dropped", "p3": "applied"}
    export = Path(done.json["plan_review"]["export"]).read_text()
    assert "Lock it" in export.partition('id = "db"')[2] and "Link it" not in export
    assert 'checks = ["test -f db"]' in export.partition('id = "db"')[0]
    desk.edit(api={"brief": "Build api."})
    assert "api is back as it was" in desk.revise().err


def test_a_waiting_driver_takes_up_a_revision_whose_repeats_fold_only_by_link_and_unchanged_inputs(desk):
    world = desk.world
    desk.voices.say("product", 1, [challenge(place) for place in (*desk.tasks, "(top)")])
    driver = world.start("plan", "review", desk.file, "--wait", "--unattended", "--json")
    eventually(lambda: list(world.state.glob("*/runs/*/documents/plan-review.md")))
    world.answer("d1a d2a d3a")
    desk.edit(api=NEW)
    again = [challenge("store", repeats="p1"), challenge("api", repeats="p2"), challenge("docs")]
    desk.voices.say("product", 2, again)
    assert desk.revise().status == 0
    eventually(lambda: recorded(world, "DecisionOpened") == 6)
    world.answer("d5a")
    world.answer("use something lighter")
    done = world.finish(driver)
    assert list(outcomes(done).values())[3:] == ["overtaken", "folded into p1", "plan stands", "owed"]
    assert "It resembles p3" in decision_on(done, "p7")["document"]

    assert code(done) == (3, "plan_unchanged")
    done = desk.review("--deviate", "No time before the launch")
    assert done.status == 0 and outcomes(done)["p7"] == "waived"
    assert "p7 is not made: use something lighter" in Path(done.json["plan_review"]["record"]).read_text()
    assert desk.voices.new_turns() == sorted([*both(1, *PLAIN), *both(2, *PLAIN)])


@only_long
def test_a_markdown_plan_is_redrafted_and_exported_as_tasks(desk):
    world, text = desk.world, "# Notes\n\n## Storage\n\nUse postgres.\n\n## Search\n\nScan them all.\n"
    desk.file = world.repo / "PLAN.md"
    desk.file.write_text(text)
    said = [challenge("## storage"), finding("Fold case", "Search", command="grep -q fold find.txt")]
    desk.voices.say("engineering", 1, said, said)
    desk.review("--unattended")
    assert code(world.towpath("plan", "revise", "--draft", "--json")) == (3, "nothing_to_revise")
    world.answer("d1b")
    desk.voices.new_turns()
    drafts = [
        result({"markdown": text.replace("postgres", words)}) for words in ("sqlite, in 3 ms", "sqlite")
    ]
    world.script("reviser", 'if [ "$NTH" = 1 ]; then', drafts[0], "else", drafts[1], "fi")
    find = {"id": "find", "title": "Find notes", "brief": "Scan them [p2]."}
    tasks = [find, task("tidy", needs=["find"], review="none")]
    world.script("planner", result({"goal": "Notes", "task": tasks}))
    done = world.towpath("plan", "revise", "--draft", "--json")
    assert done.status == 0 and desk.voices.new_turns() == both(2, "engineering"), done
    assert '"3 ms" has no receipt' in world.prompt("reviser.run.1", 2)
    assert desk.file.read_text() == text and "sqlite" in Path(done.json["plan_review"]["file"]).read_text()

    world.script("coder.find.2", "echo fold > find.txt")
    world.script("coder.tidy.1", "echo neat > find.txt")
    world.script("coder.tidy.2", "echo fold, neatly > find.txt")
    built = world.towpath("run", "--plan", done.json["plan_review"]["export"], "--json")
    assert built.status == 0 and [each["attempts"] for each in built.tasks.values()] == [2, 2], built
    assert "grep -q fold find.txt" in world.prompt("coder.tidy.2")  # It broke that on the head.
    assert "[p2] Mend this: Fold case." in world.prompt("coder.find.1")
    assert "grep -q fold find.txt" in world.prompt("coder.find.2")
    assert world.towpath("verify").status == 0
