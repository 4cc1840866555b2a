from pathlib import Path

from support.closer import close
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
    assert 'id = "c1"' in file.read_text()
    file.write_text(file.read_text().replace("sqlite", "paper"))
    assert world.towpath("plan", "revise", file, "--json").json["error"]["code"] == "plan_adopted"


def with_brief(words):
    given = plan()
    given["task"][0]["brief"] = words
    return given
