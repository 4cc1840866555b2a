import os
import pty
import shlex
import sys

from support.night import HANGS, WORK, asks, at_first, code, live, reached, recorded
from support.world import eventually, result, task


def decisions(done):
    return {each["id"]: each for each in done.json["decisions"]}


def planned(*names):
    return result({"task": [task(name) for name in names]})


def test_a_question_holds_only_what_depends_on_it_and_its_command_clears_it(world):
    world.project().script("coder.a", asks("Indent with?"))

    held = world.build(task("a"), task("b", needs=["a"]), task("c"))

    assert (held.status, held.states) == (4, {"a": "waiting", "b": "pending", "c": "landed"}), held
    command = decisions(held)["d1"]["command"]
    assert command in world.towpath("status").out
    assert command in world.towpath("why", "a").out
    assert code(world.towpath(*shlex.split(command)[1:], "--json")) == (2, "bad_answer")
    assert code(world.answer("d1a", by="agent-default")) == (2, "bad_answer")
    ours, terminal = pty.openpty()
    assert world.towpath(*shlex.split(command)[1:], "--note", "four wide", stdin=terminal).status == 0
    os.close(ours), os.close(terminal)
    done = world.resume()
    assert (done.status, done.tasks["a"]["attempts"]) == (0, 1), done
    assert (decisions(done)["d1"]["answered_by"], decisions(done)["d1"]["channel"]) == ("human", "terminal")
    assert "Indent with? Tabs: four wide" in world.prompt("coder.a.1", 2)


def test_unattended_takes_recommendations_but_invents_none_and_leaves_what_is_reserved(world):
    world.project()
    world.script("coder.a", asks("Plain?", recommended="b"))
    world.script("coder.b", asks("No idea?", recommended="z"))
    world.script("coder.c", asks("Pay?", money=True))
    world.script("coder.d", asks("Drop it?", irreversible=True))
    world.script("coder.e", asks("Later?", reserved="deferral"))

    done = world.build(*map(task, "abcde"), flags=["--unattended"])

    assert (done.status, done.states) == (4, {"a": "landed"} | dict.fromkeys("bcde", "waiting")), done
    (taken,) = [each for each in done.json["decisions"] if each["answer"]]
    assert (taken["answer"], taken["answered_by"], taken["not_taken"]) == ("b", "agent-default", ["a"])
    assert taken["reverse"] in world.towpath("status").out
    assert world.towpath("facts", "--json").json["facts"] == {}


def test_answers_compose_and_neither_all_nor_an_agent_settles_what_is_reserved(world):
    world.project()
    for name, fields in {"a": {}, "b": {}, "c": {"money": True}}.items():
        world.script(f"coder.{name}", asks(f"For {name}?", **fields))
    a, b, c = (
        d["id"] for d in sorted(world.build(*map(task, "abc")).json["decisions"], key=lambda d: d["task"])
    )

    assert code(world.answer(f"{a}b", f"{c}a", by="agent:x")) == (3, "decision_reserved")
    for slip in ([f"{a}a", f"{b}z"], [f"{a}a", "d9a"], [a, "b"], ["tabs"], [a], ["--revoke", "all"]):
        assert code(world.answer(*slip)) == (2, "bad_answer"), slip
    assert recorded(world, "DecisionAnswered") == 0
    world.answer(f"{a}b")
    said = world.towpath("answer", "all", "--by", "agent:x").out

    assert f"Still needed: {c}a or {c}b" in said
    assert code(world.answer("--revoke", f"{a}a", by="agent:x")) == (3, "decision_reserved")
    answered = decisions(world.answer("neither, use the free one"))
    assert {name: (each["answer"], each["answered_by"]) for name, each in answered.items()} == {
        a: ("b", "human"),
        b: ("a", "agent:x"),
        c: ("neither, use the free one", "human"),
    }
    assert f"{b} was answered by agent:x, not by you" in world.towpath("resume").out


def test_of_several_answers_at_once_exactly_one_holds(world):
    world.project().script("coder", asks("Indent with?"))
    world.build(task("a"))

    racers = [world.start("answer", "d1", f"way {n}", "--by", "human", "--json") for n in range(4)]
    winner, *losers = sorted(map(world.finish, racers), key=lambda done: done.status)

    assert [code(done) for done in losers] == [(3, "already_answered")] * 3
    assert decisions(world.towpath("status", "--json")) == decisions(winner)
    assert len(world.towpath("facts", "--json").json["facts"]) == 1


def test_the_runs_own_agent_cannot_answer_even_with_no_sandbox(world):
    world.project(sandbox={"mode": "off"}).script("coder.a", asks("Indent with?"))
    world.build(task("a"))
    answer = f"TOWPATH_HOME={world.state} {sys.executable} -m towpath answer d1b --by human --run {{}} --json"
    first = world.towpath("status", "--json").json["run"]
    world.script("coder.b", f'(cd {world.repo}; {answer.format(first)} > "$SHARED/said") || true', WORK)

    world.build(task("b"))

    assert "own_agent" in (world.shared / "said").read_text()
    assert decisions(world.towpath("status", first, "--json"))["d1"]["answer"] is None


def test_a_waiting_run_is_woken_by_an_answer_and_by_a_new_policy(world):
    world.project(decisions={"build": "ask"}).script("coder", asks("Indent with?"))
    world.script("coder.b", asks("Wrap at?"))
    driver = live(world, task("a"), task("b", needs=["a"]), flags=["--wait", "--unattended"])

    eventually(lambda: recorded(world, "DecisionOpened") == 1)
    world.towpath("policy", "recommended", "--phase", "plan")
    assert world.answer("d1b").status == 0
    eventually(lambda: recorded(world, "DecisionOpened") == 2)
    world.towpath("policy", "recommended", "--phase", "build")

    done = world.finish(driver)
    assert done.status == 0, done
    assert [each["answered_by"] for each in done.json["decisions"]] == ["human", "agent-default"]


def test_a_held_gate_shows_its_conditions_and_a_rejection_with_a_note_plans_again(world):
    world.project().script(
        "planner", at_first(planned(*"abc") + "exit"), at_first(planned(*"xyz") + "exit", 2), planned("z")
    )

    held = world.towpath("run", "Do it")
    assert held.status == 4
    assert "not at most 2 tasks: 3" in held.out
    assert "ok  no task without review: 0" in held.out
    world.answer("d1b", "--note", "Other names")
    assert world.resume().status == 4
    assert "Other names" in world.prompt("planner.run.1", 2)
    assert code(world.answer("--revoke", "d1a")) == (3, "decision_superseded")
    world.answer("Only the last")

    done = world.resume()
    assert (done.status, done.states, list(decisions(done))) == (0, {"z": "landed"}, ["d1", "d2"]), done


def test_revoking_a_plans_approval_stops_the_work_that_rests_on_it(world):
    world.project(decisions={"plan": "recommended"}).script("planner", planned(*"abc"))
    world.script("coder.a", at_first('touch early.txt "$SHARED/begun"\n' + HANGS), WORK)
    driver = world.start("run", "Do it", "--json")
    reached(world, "begun")

    world.answer("--revoke", "d1")

    assert world.finish(driver).status == 4
    assert world.resume("--unattended").status == 4
    world.answer("d1a")
    done = world.resume()
    assert done.status == 0, done
    assert "early.txt" in world.files(done.json["branch"])
    assert world.turns.count("planner.run.1") == 1


def test_work_on_a_revoked_answer_does_not_land_and_a_new_answer_reaches_it(world):
    world.project().script("coder", asks("Indent with?"), 'touch "$SHARED/begun"', at_first(HANGS, 2))
    driver = live(world, task("a"), flags=["--unattended"])
    reached(world, "begun")

    world.answer("--revoke", "d1")

    assert world.finish(driver).states == {"a": "waiting"}
    world.answer("d1b")
    assert world.resume().states == {"a": "landed"}
    assert "Follow the new answer: Spaces" in world.prompt("coder.a.1", world.turns.count("coder.a.1"))


def test_a_changed_answer_adds_a_fix_to_landed_work_and_the_same_answer_does_not(world):
    world.project().script("coder.a", asks("Indent with?"))
    world.build(task("a"), flags=["--unattended"])

    assert world.answer("--revoke", "d1a").states == {"a": "landed"}
    world.answer("--revoke", "d1b")

    assert world.resume().states == {"a": "landed", "a-fix1": "landed"}
    assert "Follow the new answer: Spaces" in world.prompt("coder.a-fix1.1")


def test_a_coder_that_never_stops_asking_is_blocked_and_nothing_lands(world):
    question = {"text": "Sure?", "options": {"yes": "Go", "no": "Stay"}, "recommended": "yes"}
    world.project().script("coder", WORK, result({"question": question}))

    done = world.build(task("a"), flags=["--unattended"])

    assert (done.states, len(world.turns)) == ({"a": "blocked"}, 6), done
    assert decisions(done)["d1"]["options"] == {"a": "Go", "b": "Stay"}


def test_revoking_the_consent_to_a_red_base_holds_the_run_and_keeps_its_receipts(world):
    world.project(commands={"test": "echo broken; exit 1"})
    assert world.build(task("a"), flags=["--unattended"]).status == 4
    world.answer("d1a")
    assert world.resume().status == 0

    world.answer("--revoke", "d1")

    assert world.resume().status == 4
    world.answer("d1a")
    assert world.resume().status == 0
    assert world.turns == ["coder.a.1", "reviewer.a.1"]
