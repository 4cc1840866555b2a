from pathlib import Path

import msgspec
import pytest

from support.night import fails
from support.voices import both, decision_on, finding, outcomes
from support.world import awaits
from towpath.model.config import Agent, Config
from towpath.model.plan_review import PlanFinding
from towpath.phases.plan_review.outline import Outline
from towpath.phases.plan_review.reconcile import reconcile
from towpath.phases.plan_review.voices import agents


def swap(place, target, **fields):
    said = {"kind": "challenge", "action": "replace", "target": target, "resolution": f"Use {target}."}
    return finding("The store is wrong", place) | said | fields


def test_only_the_owner_changes_direction(desk):
    packaging = finding("Ship a wheel", "(top)", kind="choice")
    cut = finding("Cut the docs", "docs", action="remove", kind="choice")
    first = [swap("store", "sqlite"), swap("api", "rest"), cut, packaging, finding("Time out", "api")]
    desk.voices.say("product", 1, first, [swap("store", "SQLite"), swap("api", "grpc"), packaging])
    done = desk.review()
    asked = [decision_on(done, f"p{number}") for number in range(1, 6)]
    assert [each["recommended"] for each in asked] == ["b", "a", "a", "b", "b"]
    assert [each["reserved"] for each in asked] == [*["direction"] * 3, None, None]
    assert [each["answered_by"] for each in asked] == [None, None, None, "agent-default", None]
    assert [asked[1]["options"][letter] for letter in "bc"] == [
        "Change the plan: Use rest.",
        "Change the plan: Use grpc.",
    ]
    assert (
        asked[1]["reason"]
        == "Basis: disputed, as the resolutions differ: replace rest, against replace grpc."
    )
    assert "p2 in api: The store is wrong (product; high; disputed)" in desk.voices.prompt(
        2, "engineering", 1
    )
    assert "The store is wrong" not in desk.voices.prompt(2, "product", 1)

    desk.world.answer("all")
    assert desk.world.answer("d1b", by="agent:x").json["error"]["code"] == "decision_reserved"
    done = desk.review("--unattended", "--agreed", "p2")
    assert done.status == 4 and list(outcomes(done).values()) == [*["open"] * 3, *["obligation"] * 2]
    overridden = decision_on(done, "p2")
    assert (overridden["id"], overridden["recommended"]) == ("d6", "b")
    assert "by the owner's override" in overridden["reason"]

    desk.world.answer("d1a d6a d3a")
    desk.world.answer("--revoke", "d4a")
    done = desk.world.resume()
    assert done.status == 0 and outcomes(done)["p4"] == "plan stands"
    assert desk.voices.new_turns() == both(1, "product", "developer", "engineering")


def test_voices_run_side_by_side_and_each_may_be_lost_or_misplace_a_finding(desk):
    desk.voices.do(1, "product", 1, 'touch "$SHARED/one"', awaits("two"))
    desk.voices.do(2, "product", 1, 'touch "$SHARED/two"', awaits("one"))
    desk.voices.do(1, "developer", 1, "exit 1")
    done = desk.review("--unattended")
    assert (done.status, done.json["error"]["code"]) == (1, "lens_incomplete")
    assert done.json["plan_review"]["lenses"]["developer experience"] == "incomplete"
    assert not done.json["decisions"] and not done.json["plan_review"]["export"]
    desk.voices.new_turns()

    desk.voices.say("developer", 1, [finding("Lost <b>words</b>", "nowhere")])
    desk.voices.do(2, "engineering", 1, fails("login"))
    done = desk.world.resume()
    review = done.json["plan_review"]
    assert (done.status, review["lenses"]["engineering"]) == (0, "degraded"), done
    assert desk.voices.new_turns() == sorted([*["plan_reviewer.developer.1"] * 2, *both(1, "engineering")])
    assert "no part named 'nowhere'" in desk.voices.prompt(1, "developer", 1)
    assert [each["place"] for each in review["findings"]] == ["(top)"]
    assert r"Lost \<b\>words" in (record := Path(review["record"]).read_text())
    assert desk.world.towpath("report").out.strip() == record.strip()


@pytest.mark.parametrize(
    ("ours", "theirs", "agreements"),
    [
        (swap("A", "the queue"), swap("a", "Queues", title="Other words"), ["confirmed"]),
        (
            finding(
                "It can hang", "A", target="timeout", resolution="Add a 30 s timeout at api.py:12; no retry."
            ),
            finding(
                "Slow calls", "A", action="specify", target="Request timeouts", resolution="Bound each call."
            ),
            ["confirmed"],
        ),
        (swap("A", "sqlite"), swap("A", "files over sqlite"), ["disputed"]),
        (swap("A", "cache"), swap("A", "cache", action="remove", resolution="Cut it."), ["disputed"]),
        (swap("A", "json over xml"), swap("A", "xml over json"), ["disputed"]),
        (
            swap("A", "limit", resolution="Cap at 5."),
            swap("A", "limit", resolution="Cap at 50."),
            ["disputed"],
        ),
        (
            swap("A", "cache", resolution="Cache."),
            swap("A", "cache", resolution="Do not cache."),
            ["disputed"],
        ),
        (swap("A", "queue"), swap("B", "queue"), ["one voice"] * 2),
        (finding("No timeout", "A"), finding("Leaks keys", "A"), ["one voice"] * 2),
    ],
)
def test_agreement_is_decided_by_code_and_nothing_is_dropped(ours, theirs, agreements):
    said = [msgspec.convert(each, PlanFinding) for each in (ours, theirs | {"severity": "low"})]
    items = reconcile(Outline("# A\n\n# B\n"), said[:1], said[1:], [], 1)
    assert [item.agreement for item in items] == agreements
    assert [each for item in items for each in item.said.values()] == said
    assert items[0].severity == "high"


def test_the_second_voice_is_of_another_family_if_there_is_one():
    alike = {"main": Agent("claude"), "small": Agent("acp", ("opencode",), "anthropic/claude-haiku-4-5")}
    assert agents(Config(agents=alike | {"mine": Agent("command", ("sh",))})) == ("main", "main")
    mixed = alike | {"other": Agent("codex")}
    assert agents(Config(agents=mixed)) == ("main", "other")
    assert agents(Config(agents=mixed, roles={"plan_reviewer": "other"})) == ("other", "main")
    assert agents(Config(agents=mixed, roles={"second_voice": "small"})) == ("main", "small")
