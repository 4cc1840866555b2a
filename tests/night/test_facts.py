from support.night import WORK, at_first, code
from support.world import result, task


def insists(text, **fields):
    """A coder that asks once, whatever its prompt says."""
    question = {"text": text, "options": {"a": "Tabs", "b": "Spaces"}, "recommended": "a", **fields}
    return at_first(result({"question": question}) + "exit") + WORK


def facts(world):
    return {name: fact["answer"] for name, fact in world.towpath("facts", "--json").json["facts"].items()}


def test_a_later_run_is_given_a_fact_and_does_not_ask_until_it_is_superseded_or_retired(world):
    world.project().script("coder.a", insists("Indent with?"))
    world.script("coder", insists("indent  WITH"))
    world.build(task("a"))
    world.answer("d1b")

    second = world.build(task("b"))

    assert second.status == 0, second
    assert (second.json["decisions"][0]["answered_by"], second.json["decisions"][0]["answer"]) == (
        "fact:f1",
        "b",
    )
    assert "Indent with? Spaces" in world.prompt("coder.b.1")
    world.answer("--revoke", "d1a")
    assert facts(world) == {"f2": "Tabs"}
    assert code(world.towpath("facts", "--retire", "f1", "--json")) == (2, "no_fact")
    world.towpath("facts", "--retire", "f2")
    assert world.build(task("c")).status == 4


def test_a_clash_is_surfaced_and_left_to_the_owner_whose_answer_ends_it(world):
    world.project().script("coder", insists("Indent with?"))
    world.build(task("a"), task("b"))

    assert "Facts f1 and f2 clash" in world.towpath("answer", "d1a", "d2b", "--by", "human").out
    later = world.build(task("c"), flags=["--unattended"])

    assert later.status == 4, later
    assert "Facts f1 and f2 clash" in later.json["decisions"][0]["document"]
    world.answer("d1b")
    assert facts(world) == {"f3": "Spaces"}


def test_a_consent_is_known_to_later_runs_but_settles_nothing_there(world):
    world.project().script("coder", insists("Pay for it?", money=True))
    world.build(task("a"))
    world.answer("d1a")

    assert world.build(task("b"), flags=["--unattended"]).status == 4
    assert "Pay for it? Tabs (That was for an earlier run" in world.prompt("coder.b.1")
