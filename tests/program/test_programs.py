import json
from collections import Counter

from support.long import only_long
from support.night import code, kill
from support.programme import GOAL, by_words, charter, feature, milestone, program, roadmap, verdict
from support.world import eventually, result, writes

NO_VOICES = {"plan_review": {"lanes": []}}
PAUSE = (
    'if mkdir "$SHARED/held-NAME" 2>/dev/null; then until [ -e "$SHARED/go-NAME" ]; do sleep 0.02; done; fi\n'
)


def in_an_empty_folder(world, **tables):
    world.repo.mkdir()
    return program(world.configure(commands={}, **tables))


def run(world, *flags):
    return world.towpath("run", GOAL, "--json", *flags)


def prepend(world, role, lines):
    world.script(role, lines, (world.scripts / role).read_text())


def roles(world):
    return Counter(turn.partition(".")[0] for turn in world.turns)


def standings(done):
    return [each["state"] for each in done.json["milestones"]]


def test_three_milestones_from_an_empty_folder_killed_in_every_phase(world):
    in_an_empty_folder(world)
    patch = {"title": "Name the room", "brief": "Say which room.", "verify": "sh rooms.sh list 7 | grep 7"}
    unmet = result(verdict("list", "not-met", patch=patch))
    prepend(world, "final_reviewer", f"if grep -qs nothing commands/list.sh; then {unmet}exit; fi")
    mends = PAUSE.replace("NAME", "patch") + feature("list")
    prepend(world, "coder", by_words({"Say which room.": mends, "Build list.": feature("list", "nothing")}))
    closing = f"SHARED={world.shared}; [ ! -d .towpath ] || {{ {PAUSE.replace('NAME', 'archive')} }}\n"
    prepend(world, "coder", writes({"tests/slow.sh": closing}))
    world.script("reviewer", result({"findings": []}))
    for script in world.scripts.iterdir():
        if script.name != "agent":
            prepend(world, script.name, PAUSE.replace("NAME", script.name))
    prepend(world, "planner", f"""grep -q '"lane"' "$TOWPATH_SCHEMA" && {PAUSE.replace("NAME", "lane")}""")

    def held():
        return {path.name.removeprefix("held-") for path in world.shared.glob("held-*")} - killed

    driver, killed = world.start("run", GOAL, "--unattended", "--json"), set()
    while eventually(lambda: held() or driver.poll() is not None, 240) and held():  # noqa: B023
        killed.add(phase := min(held()))
        kill(world, driver)
        driver = world.start("resume", "--json")
        world.release(f"go-{phase}")
    done = world.finish(driver)

    assert (done.status, standings(done)) == (0, ["built"] * 3), done
    turns = {"planner": 4, "charter": 1, "roadmap": 1, "inspector": 1, "definer": 3, "researcher": 1}
    turns |= {"decider": 1, "plan_reviewer": 9, "second_voice": 9, "rechecker": 1, "coder": 4, "reviewer": 4}
    turns |= {"final_reviewer": 4, "risk_reviewer": 1, "auditor": 1}
    assert roles(world) == turns
    assert killed == {*turns, "lane", "patch", "archive"}
    assert [task["attempts"] for task in done.tasks.values()] == [1] * 4

    branch = done.json["branch"]
    assert world.git("log", "--reverse", "--format=%s", branch).splitlines()[1:] == [
        *("Add book", "Close milestone 1: Can book"),
        *("Add list", "Name the room", "Close milestone 2: Can list"),
        *("Add cancel", "Close milestone 3: Can cancel"),
    ]
    first = ".towpath/archive/001-can-book"
    assert world.git("rev-parse", f"{branch}:{first}") == world.git("rev-parse", f"{branch}~5:{first}")
    manifest = json.loads(world.git("show", f"{branch}:{first}/manifest.json"))
    assert (manifest["criteria"], manifest["risks"]) == ({"c1": "met"}, {"r1": "pass"})
    kept = {"intent", "research", "decisions", "plan", "reviews", "final-review"}
    assert {f"{name}.md" for name in kept} <= manifest["files"].keys()
    assert {f".towpath/{name}.md" for name in ("charter", "roadmap", "lessons")} <= world.files(branch)
    was, now = (world.git("show", f"{rev}:.towpath/roadmap.md") for rev in (f"{branch}~5", branch))
    assert was.partition("## 2.")[0] == now.partition("## 2.")[0] and now.count("done; see archive/") == 3
    assert world.towpath("verify").status == 0
    assert (world.resume().status, roles(world)) == (0, turns)


@only_long
def test_a_stale_plan_is_made_again_and_what_has_closed_stays(world):
    program(world.project({"notes.txt": "A project.\n"}, **NO_VOICES))
    world.script("roadmap", result(roadmap("book", milestone("list", covers=["list", "cancel"]))))
    stale = {"holds": False, "why": "Commands are files now."}
    invented = result(stale | {"citations": [{"path": "rooms.sh", "quote": "case $1 in"}]})
    real = result(stale | {"citations": [{"path": "rooms.sh", "quote": "command=$1"}]})
    world.script("rechecker", by_words({"are not in rooms.sh": real}), invented)
    prepend(world, "coder", "[ ! -d .towpath ] || echo better >> .towpath/archive/001-can-book/plan.md")
    done = run(world, "--unattended")
    assert (done.status, standings(done)) == (0, ["built"] * 2), done
    assert "Milestone 1 is not in the code yet" in world.prompt("planner.run.1", 3)
    assert GOAL in world.prompt("definer.run.1", 2)
    assert "Commands are files now." in world.prompt("planner.run.1", 4)
    assert (roles(world)["rechecker"], roles(world)["definer"]) == (2, 2)
    assert world.towpath("verify").status == 0

    assert code(world.towpath("undo", "m1-book", "--yes", "--json")) == (3, "already_published")
    assert code(world.towpath("abandon", 1, "--json")) == (3, "not_in_hand")
    assert code(world.answer("--revoke", "d3")) == (3, "past_recall")
    assert code(world.towpath("abandon", 9, "--json")) == (2, "no_milestone")

    world.git("switch", "-q", done.json["branch"])
    (world.repo / ".towpath/archive/001-can-book/intent.md").write_text("It was all planned.\n")
    world.git("commit", "-qam", "Tidy")
    assert "In archive/001-can-book, intent.md was altered." in world.towpath("verify", "--json").json["gaps"]


@only_long
def test_an_abandoned_milestone_is_archived_and_the_rest_sliced_again(world):
    in_an_empty_folder(world, limits={"parallel": 1}, **NO_VOICES)
    prepend(world, "final_reviewer", by_words({"`list` answers.": result(verdict("list", "unverifiable"))}))
    held = run(world, "--unattended")
    assert (held.status, standings(held)) == (4, ["built", "in hand", "planned"]), held
    assert code(world.towpath("abandon", 3, "--json")) == (3, "not_in_hand")
    assert world.towpath("abandon", 2, "--note", "Nobody needs a list.").status == 0

    again, rest = (
        result(roadmap("book", "cancel", dropped=["list"])),
        result(roadmap("cancel", dropped=["list"])),
    )
    world.script(
        "roadmap", by_words({"book is done, and a milestone that is done never changes": rest}), again
    )
    asked = world.resume()
    assert (asked.status, asked.json["decisions"][-1]["answer"]) == (4, None), asked
    assert "Nobody needs a list." in world.prompt("roadmap.run.1", 2)
    world.answer(asked.json["decisions"][-1]["id"] + "a")
    done = world.resume()
    assert (done.status, standings(done)) == (0, ["built", "abandoned", "built"]), done

    branch = done.json["branch"]
    assert "commands/list.sh" in world.files(held.json["branch"]) - world.files(branch)
    assert {"commands/book.sh", "commands/cancel.sh"} <= world.files(branch)
    manifest = json.loads(world.git("show", f"{branch}:.towpath/archive/002-can-list/manifest.json"))
    assert (manifest["outcome"], manifest["criteria"]) == ("abandoned", {"c1": "unverifiable"})
    assert [review["name"] for review in done.json["final_review"]] == ["m1-", "m3r2-"]
    assert world.towpath("verify").status == 0


FAULTY = {
    "not the owner's own words": charter(vetoes=[{"words": "No databases"}]),
    'names "redis"': charter(scope=[{"id": "s", "text": "Bookings are cached in Redis."}]),
    "No milestone covers cancel": roadmap("book", "list"),
    "list is listed 2 times": roadmap("book", "list", milestone("x", covers=["list", "cancel"])),
    "completes nothing": roadmap("book", "list", "cancel", milestone("polish", covers=[])),
    "not in the charter's scope": roadmap("book", "list", "cancel", "invoice"),
    "names no risk": roadmap(milestone("book", risk=""), "list", "cancel"),
    "thinnest skeleton": roadmap(milestone("book", covers=["book", "list"]), "cancel"),
    "has given nothing up": roadmap("book", "list", dropped=["cancel"]),
    "against the veto": roadmap("book", "list", milestone("cancel", goal="Move to Redis.")),
}


def test_a_faulty_charter_or_roadmap_is_corrected_once_and_a_sound_one_waits_for_the_owner(world):
    in_an_empty_folder(world)
    for role, sound in (("charter", charter()), ("roadmap", roadmap("book", "list", "cancel"))):
        reasons = [reason for reason, given in FAULTY.items() if ("scope" in given) == (role == "charter")]
        cases = (f"{nth}) {result(FAULTY[reason])};;" for nth, reason in enumerate(reasons, 1))
        world.script(role, "case $NTH in", *cases, f"*) {result(sound)};;", "esac")
        asked = run(world, "--lane", "program") if role == "charter" else world.resume()
        for nth in range(2, len(reasons) + 1, 2):
            assert (asked.status, roles(world)[role], asked.json["milestones"]) == (4, nth, []), asked
            assert reasons[nth - 2] in world.prompt(f"{role}.run.1", nth)
            refused = asked.json["decisions"][-1]
            assert reasons[nth - 1] in refused["document"] and refused["reserved"] == "direction"
            world.answer(refused["id"] + "a")
            asked = world.resume()
        assert asked.status == 4 and f"documents/{role}.md" in asked.json["decisions"][-1]["document"], asked
        world.answer(asked.json["decisions"][-1]["id"] + "a")
    assert set(roles(world)) == {"charter", "roadmap"}
