from pathlib import Path

from support.closer import close
from support.long import only_long
from support.night import at_first
from support.programme import GOAL, milestone, program, roadmap
from support.thinker import plan, think
from support.voices import Voices, both, decision_on, finding, outcomes
from support.world import result


def test_the_standard_lane_reviews_revises_and_builds(world):
    think(world.project(plan_review={"lanes": ["standard"]}), planner=with_brief("It saves in 5 ms."))
    close(world)
    voices = Voices(world)
    drafts = [result(with_brief(words)) for words in ("It saves in 5 ms [target].", "Save with sqlite.")]
    world.script("reviser", 'if [ "$NTH" = 1 ]; then', drafts[0], "else", drafts[1], "fi")
    said = [
        finding("Use sqlite", "store", kind="challenge"),
        finding("Lock", "page", command="test -f page.txt"),
    ]
    voices.say("engineering", 2, said, said)

    done = world.towpath("run", "Book rooms", "--unattended", "--json")
    assert done.status == 4 and outcomes(done) == {"p1": "open", "p2": "obligation"}, done
    assert voices.new_turns() == both(2, "product", "developer", "engineering")
    assert "Rooms are booked twice." in voices.prompt(1, "product", 2)

    world.answer(decision_on(done, "p1")["id"] + "b")
    done = world.resume()
    assert done.status == 0 and voices.new_turns() == both(3, "engineering"), done
    assert "Save with sqlite." in world.prompt("coder.store.1")
    receipts = [event["receipt"] for event in world.events("CheckEnded")]
    assert "test -f page.txt" in [each["command"] for each in receipts if each["name"] == "check:1"]
    assert world.towpath("verify").status == 0

    file = Path(done.json["plan_review"]["file"])
    assert "Plan review: Version 3 (product: complete; design: skipped;" in world.towpath("report").out
    assert 'id = "c1"' in file.read_text()
    file.write_text(file.read_text().replace("sqlite", "paper"))
    assert world.towpath("plan", "revise", file, "--json").json["error"]["code"] == "plan_adopted"


@only_long
def test_a_milestone_that_is_planned_again_keeps_its_answers_and_obligations(world):
    world.repo.mkdir()
    asks = dict.fromkeys(("define", "roadmap"), "recommended")
    program(world.configure(commands={}, decisions=asks))
    world.script("roadmap", result(roadmap(milestone("book", covers=["book", "list", "cancel"]))))
    voices, first = Voices(world), (world.scripts / "planner").read_text()
    world.script("planner", first, at_first("exit"), '''sed -i 's/Add book/Book a room/' "$TOWPATH_RESULT"''')
    said = [finding("Lock", "m1-book", command="test -f rooms.sh"), finding("Log", "m1-book")]
    rethink = finding("Go wider", "(top)", kind="challenge")
    voices.say("product", 1, [*said, rethink], said)

    held = world.towpath("run", GOAL, "--lane", "program", "--json")
    assert GOAL in voices.prompt(1, "product", 1) and "[estimated]" in world.prompt("planner.run.1")
    world.answer(decision_on(held, "p3")["id"] + "a")
    world.answer(world.resume().json["decisions"][-1]["id"] + "b", "--note", "Name it better.")
    voices.say("product", 1, [rethink | {"repeats": "p3"}])
    again = world.resume()

    assert outcomes(again) == {"p4": "folded into p3"}, again
    assert "p1 in m1-book: Lock\n  obligation: Require" in voices.prompt(1, "product", 1)
    assert all(text in again.json["decisions"][-1]["document"] for text in ("[p2]", "1: test -f rooms.sh"))
    revised = world.towpath("plan", "revise", again.json["plan_review"]["file"], "--drop", "p2", "--json")
    approval = revised.json["decisions"][-1]
    assert ("[p1]" in approval["document"], "[p2]" in approval["document"]) == (True, False), revised
    assert len(voices.new_turns()) == 12

    world.answer(approval["id"] + "a")
    assert world.resume().states == {"m1-book": "landed"}
    assert world.towpath("verify").status == 0


def with_brief(words):
    given = plan()
    given["task"][0]["brief"] = words
    return given
