"""The lanes and the phases before the build, through the command."""

from pathlib import Path

from support import thinker as given
from support.long import only_long
from support.repos import write
from support.thinker import think
from support.world import awaits, result, task
from towpath.project.plans import load_plan

GOAL = "Book rooms. Never add Redis."
NO_REDIS = {"words": "Never add Redis", "signs": ["redis"]}
TRUTH = {"text": "Rooms are wanted.", "evidence": {"path": "towpath:goal", "quote": "Book rooms."}}
FILES = {"app.py": "ROOMS = 3\n"}


def roles(world):
    return [turn.partition(".")[0] for turn in world.turns]


def plan(world, *flags, goal=GOAL):
    return world.towpath("plan", goal, "--json", *flags)


def standard(world, *flags):
    return plan(world, "--lane", "standard", *flags)


def document(world, name):
    return max(world.state.glob(f"*/runs/*/documents/{name}.md"), key=lambda p: p.stat().st_mtime).read_text()


def waiting_on(done):
    assert done.status == 4, done
    return [each for each in done.json["decisions"] if each["command"]]


def test_a_one_task_goal_costs_three_turns_whatever_else_its_plan_holds(world):
    criterion = {"id": "c1", "text": "It is listed.", "surface": given.SURFACE}
    one = [task("a", covers=["c1"], verify="test -f a.txt")]
    think(world.project(), opening=given.opening("quick", task=one, criterion=[criterion]))

    done = world.towpath("run", "Add a", "--json")

    assert (done.status, done.json["decisions"]) == (0, []), done
    assert world.turns == ["planner.run.1", "coder.a.1", "reviewer.a.1"]
    assert "It is listed." in world.prompt("coder.a.1")


def test_a_quick_plan_that_outgrows_its_bound_moves_up_and_the_map_is_kept_by_tree(world):
    grown, asking = (
        {"task": [task(name) for name in "abc"]},
        {"task": [task("a")], "questions": ["Per hour?"]},
    )
    think(world.project(FILES), opening=[given.opening("quick", **fields) for fields in (grown, asking)])

    for flags, why in ((("--lane", "quick"), "grew to 3 tasks"), ((), "left a question open: Per hour?")):
        done = plan(world, *flags)
        assert [each["question"] for each in waiting_on(done)] == ["Is this what you want?"]
        assert f"This takes the standard lane. The quick plan {why}" in done.err
    assert roles(world) == ["planner", "inspector", "definer", "planner", "definer"]
    assert "Plain text files." in world.prompt("definer.run.1", 2)

    world.git("switch", "-qc", "more")
    write(world.repo, {"app.py": "ROOMS = 4\n"})
    world.git("commit", "-am", "Add a room")
    world.git("switch", "-q", "-")
    done = standard(world, "--on", "more")

    assert waiting_on(done) and "the same `--on more`" in done.err
    refreshing = world.prompt("inspector.run.1", 2)
    assert all(text in refreshing for text in ("Plain text", "M app.py", "+ROOMS = 4"))


def test_the_owners_lane_overrules_the_planners_and_the_plan_file_overwrites_nothing(world):
    two = given.opening("standard", task=[task("a"), task("b", review="none")])
    think(world.project(), opening=[given.opening("program"), two])
    write(world.repo, {"plan.toml": "mine"})

    refused = plan(world, "--output", "plan.toml")
    assert (refused.status, refused.json["error"]["code"], world.turns) == (2, "bad_output", [])

    assert waiting_on(plan(world, "--lane", "quick"))[0]["question"] == "Build this plan of 2 tasks?"
    write(world.repo, {"plan-2.toml": "made meanwhile"})
    assert world.resume("--unattended").json["error"]["code"] == "plan_not_written"
    (world.repo / "plan-2.toml").unlink()
    assert len(load_plan(Path(world.resume().json["plan_file"])).tasks) == 2

    write(world.repo, {"plan-2.toml": "edited"})
    assert world.resume().status == 0
    assert [(world.repo / name).read_text() for name in ("plan.toml", "plan-2.toml")] == ["mine", "edited"]
    assert world.turns == ["planner.run.1"] * 2


def test_each_phase_corrects_a_faulty_result_and_the_plan_file_can_be_edited_and_built(world):
    store, page = given.plan()["task"]
    reworded = {"words": "Redis is not allowed", "signs": ["redis"]}
    think(
        world.project(FILES | {"README.md": "Rooms.\n"}),
        inspector=[given.code_map(surprises=[{"text": "Old", "path": "old.py"}]), given.code_map()],
        definer=[given.intent(vetoes=[reworded]), given.intent(vetoes=[NO_REDIS])],
        researcher=[given.study(given.discovery(source="app.py", quote="ROOMS = 4")), given.study()],
        decider=[given.choices(given.choice(evidence=[])), given.choices()],
        planner=[given.plan(task=[store, page | {"brief": "Use Redis."}]), given.plan()],
    )

    write(world.root, {"prd.md": f"\ufeff# Café\r\n\r\n{GOAL}\r\n"})
    done = world.towpath(
        "plan", "--from", world.root / "prd.md", "--lane", "standard", "--unattended", "--json"
    )

    assert (done.status, done.json["tasks"], world.git("branch", "--list", "towpath*")) == (0, [], ""), done
    reasons = {
        "inspector": "'old.py', which does not exist",
        "definer": "not the owner's own words",
        "researcher": "are not in app.py",
        "decider": "has no evidence",
        "planner": "against the veto",
    }
    assert sorted(roles(world)) == sorted(["auditor", *reasons, *reasons])
    for role, reason in reasons.items():
        assert reason in world.prompt(f"{role}.run.1", 2)
    assert all(text in world.prompt("planner.run.1") for text in ("Plain text", "file will do", "Pick: In a"))
    assert all(
        f"# Café\n\n{GOAL}" in world.prompt(f"{role}.run.1") for role in ("definer", "decider", "planner")
    )
    assert "domain: It is well known." in document(world, "research")
    links = [Path(each["document"].splitlines()[-1]) for each in done.json["decisions"]]
    assert [link.read_text().splitlines()[0] for link in links] == ["# Intent", "# Plan"]

    file = Path(done.json["plan_file"])
    file.write_text(file.read_text().replace("Build page.", "Build page, in blue."))
    world.towpath("run", "--plan", file, "--json")

    brief = world.prompt("coder.page.1")
    wanted = (
        "in blue",
        "load() gives",
        "Today's bookings are listed",
        "Empty: It says",
        "veto: Never add Redis",
    )
    assert [text for text in wanted if text not in brief] == []
    assert "Task page relies on this" in world.prompt("coder.store.1")


@only_long
def test_the_owner_is_asked_once_and_approves_the_intent_and_the_plan(world):
    options = {"options": {"a": "No", "b": "Yes"}, "recommended": "a"}
    asking = given.intent(
        ground_truth=[TRUTH], questions=[{"text": text, **options} for text in ("Overbook?", "Deposits?")]
    )
    noted = given.intent(vetoes=[{"words": "no email"}])
    think(world.project(FILES), definer=[asking, asking, given.intent(), noted])

    assert [each["question"] for each in waiting_on(standard(world))] == ["Overbook?", "Deposits?"]
    world.answer("d1b", "d2a")
    assert [each["id"] for each in waiting_on(world.resume())] == ["d3"]
    assert "put nothing more to them" in world.prompt("definer.run.1", 3)
    assert "- Overbook? Yes\n" in document(world, "intent")

    world.answer("d3b", "--note", "Please, no email")
    waiting_on(world.resume())
    assert "- no email\n" in document(world, "intent")
    world.answer("d4a")
    assert waiting_on(world.resume())[0]["question"] == "Build this plan of 2 tasks?"
    assert not (world.repo / "plan.toml").exists()
    world.answer("d5a")

    assert world.resume().status == 0
    assert load_plan(world.repo / "plan.toml").vetoes == ("no email",)
    assert roles(world) == ["inspector", *["definer"] * 4, "researcher", "decider", "planner"]


@only_long
def test_a_result_refused_twice_goes_to_the_owner_and_research_and_decide_hear_a_discussion(world):
    sides = [
        given.discovery(claim=claim, disputed=True) for claim in ("A file will do.", "It needs a server.")
    ]
    conflict = {"question": "Pay for a server?", "findings": ["stack-1", "stack-2"], "why": "It is cheaper."}
    blended, escalated, followed = (
        given.choices(conflicts=[conflict | fields])
        for fields in ({"winner": "both"}, {"winner": "stack-1", "escalate": True}, {"winner": "stack-2"})
    )
    world.project(FILES, decisions={"define": "recommended", "plan": "recommended"})
    studies = [{"findings": []}] * 2 + [given.study(*sides)]
    think(world, researcher=studies, decider=[blended, blended, escalated, followed])
    world.script("reviser", result({"act": True, "reason": "It fits."}))

    def calls_for(title):
        change = {"phase": "research", "title": title, "brief": "It matters."}
        world.script("adviser", result({"answer": "Yes.", "unknown": True, "change": change}))
        assert world.towpath("ask", f"{title}?", "--json").json["standing"] == "pending"

    (unanswered,) = waiting_on(standard(world))
    calls_for("Look at backups")
    world.answer(f"{unanswered['id']}a")
    (refused,) = waiting_on(world.resume())
    assert "Look at backups" in world.prompt("researcher.run.1", 4)
    assert (refused["reserved"], "never by a blend" in refused["document"]) == ("direction", True)

    calls_for("Weigh the rent")  # Research is past, so the next gate hears it.
    world.answer(f"{refused['id']}a")
    (ruling,) = waiting_on(world.resume())
    assert ruling["options"] == {"a": "A file will do. (stack-1)", "b": "It needs a server. (stack-2)"}
    world.answer(f"{ruling['id']}b")

    done = world.resume()
    assert (done.status, done.json["pending_changes"]) == (0, {}), done
    assert "Weigh the rent" in world.prompt("decider.run.1", 5)
    assert "stack-2 stands" in document(world, "decisions")
    assert (roles(world).count("researcher"), roles(world).count("decider")) == (4, 5)


def test_researchers_work_side_by_side_and_an_empty_project_is_not_inspected(world):
    world.repo.mkdir()
    both = given.inquiries(stack=[given.QUESTION], pitfalls=[given.QUESTION])
    meeting = 'touch "$SHARED/came-$NTH"\n' + awaits("came-1") + awaits("came-2") + result(given.study())
    think(
        world.configure(limits={"turn_seconds": 60}), definer=given.intent(research=both), researcher=meeting
    )

    assert standard(world, "--unattended").status == 0
    assert roles(world) == ["definer", "researcher", "researcher", "decider", "planner"]
