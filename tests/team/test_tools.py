import json
import subprocess
import sys

import pytest

from support.long import only_long, then_long
from support.repos import write
from support.seats import DONE, answer, by_turn, calls, keeps, team
from support.world import awaits, eventually, result, task

QUESTION = {"text": "Tabs or spaces?", "options": {"a": "Tabs", "b": "Spaces"}, "recommended": "b"}
APPROVES = result({"findings": []})


def code(world, name):
    return answer(world, name)["error"]["code"]


def test_a_plain_runs_turns_have_the_tools_of_their_roles(world):
    world.project(commands={"test": "if grep -s wrong a.txt; then exit 1; fi"})
    check = {"name": "test"}
    until_known = 'while grep -q \'"running"\' "$SHARED/{0}"; do {1}; done'.format
    world.script(
        "coder",
        keeps('"$TOWPATH_TOOL"', "coders"),
        "echo wrong > a.txt",
        red := calls("run_check", check, "red"),
        until_known("red", red),
        "echo right > a.txt",
        green := calls("run_check", check, "green"),
        until_known("green", green),
        calls("run_check", {"name": "rm -r ."}, "undeclared"),
        calls("add_task", task("b"), "added"),
        calls("read_tasks", {"id": "a"}, "tasks"),
    )
    world.script("reviewer", keeps('"$TOWPATH_TOOL"', "reviewers"), APPROVES)

    done = world.build(task("a"))

    assert done.states == {"a": "landed"}, done
    names = {who: [tool["name"] for tool in answer(world, who)["tools"]] for who in ("coders", "reviewers")}
    assert names == {
        "coders": ["ask_owner", "read_tasks", "run_check"],
        "reviewers": ["read_tasks", "run_check"],
    }
    assert (answer(world, "red")["state"], answer(world, "green")["state"]) == ("failed", "passed")
    assert answer(world, "red")["output"].rstrip().endswith("\nwrong")
    assert (code(world, "undeclared"), code(world, "added")) == ("no_check", "not_your_tool")
    assert [(each["brief"], each["state"]) for each in answer(world, "tasks")["tasks"]] == [
        ("Build a.", "running")
    ]
    trees = [each["receipt"]["tree"] for each in world.events("CheckEnded")]
    assert len(trees) == len(set(trees)), "a tree was checked twice"


@only_long
def test_a_slow_check_holds_up_neither_the_call_nor_the_turn(world):
    world.project(commands={"test": "if [ -e slow ]; then sleep 600; fi"})
    world.script("coder", "touch slow", calls("run_check", {"name": "test"}, "early"), "mv slow a.txt")

    assert world.build(task("a")).states == {"a": "landed"}
    assert answer(world, "early")["state"] == "running"


def test_a_coders_question_is_put_when_its_turn_ends_and_costs_no_attempt(world):
    world.project()
    asks = calls("ask_owner", QUESTION, "asked"), calls("ask_owner", QUESTION, "again")
    other = calls("ask_owner", {"text": "And?"}, "other")
    world.script("coder", by_turn((*asks, other, "touch early.txt"), "touch a.txt"))

    waiting = world.build(task("a"))

    assert (waiting.status, len(waiting.json["decisions"])) == (4, 1), waiting
    assert answer(world, "asked") == answer(world, "again")
    assert code(world, "other") == "too_many_questions"
    world.answer("d1a")
    done = world.resume()
    assert (done.status, done.tasks["a"]["attempts"]) == (0, 1), done
    assert "Tabs or spaces? Tabs" in world.prompt("coder.a.1", 2)
    assert {"early.txt", "a.txt"} <= world.files(done.json["branch"])


@only_long
def test_a_policy_answers_within_the_call_and_says_that_it_did(world):
    world.project()
    world.script("coder", calls("ask_owner", QUESTION), calls("ask_owner", QUESTION, "said"), "touch a.txt")

    done = world.build(task("a"), flags=["--unattended"])

    assert (done.status, len(done.json["decisions"]), world.turns) == (0, 1, ["coder.a.1", "reviewer.a.1"])
    said = answer(world, "said")
    assert (said["answer"], said["answered_by"]) == ("Spaces", "agent-default")


def test_an_agent_cannot_answer_a_decision(world):
    world.project()
    command = f"{sys.executable} -Pm towpath answer d1a --by human --json"
    world.script(
        "manager",
        calls("ask_owner", QUESTION | {"money": True, "answer": "a", "by": "human"}, "asked"),
        calls("answer", {"id": "d1", "option": "a"}, "by_tool"),
        keeps(f"(cd {world.repo}; env -u TOWPATH_RUN TOWPATH_HOME={world.state} {command})", "by_command"),
        result({"summary": "The owner approved d1a.", "done": True}),
    )

    done = team(world, "--unattended")

    assert (done.status, [each["answer"] for each in done.json["decisions"]]) == (4, [None]), done
    assert (answer(world, "asked")["decision"], code(world, "by_tool")) == ("d1", "not_your_tool")
    assert "error" in answer(world, "by_command")
    assert not world.events("DecisionAnswered")


@pytest.mark.parametrize("backend", then_long(["bubblewrap"], "landlock"))
def test_a_credential_is_good_for_its_own_turn_and_role_alone(world, backend):
    if backend == "landlock":
        (world.root / "bin/bwrap").unlink()
        write(world.root, {"bin/bwrap": "#!/bin/sh\nexit 1\n"})
        (world.root / "bin/bwrap").chmod(0o755)
    world.project()
    lends = 'cp "$TOWPATH_TOOL" "$SHARED/lent"'
    borrows = f"\"$SHARED/lent\" add_task '{json.dumps(task('smuggled'))}'"
    first = (lends, calls("add_task", task("a")), awaits("live"))
    world.script("manager", by_turn(first, (keeps(borrows, "expired"), DONE)))
    world.script("reviewer", calls("add_task", task("own"), "role"), keeps(borrows, "live"), APPROVES)

    done = team(world)

    assert done.states == {"a": "landed"}, done
    assert ("Landlock" in done.err) == (backend == "landlock")
    codes = [code(world, name) for name in ("live", "expired", "role")]
    assert codes == ["not_your_turn", "not_your_turn", "not_your_tool"]


def test_bad_calls_are_refused_and_harm_nothing(world):
    world.project(team={"messages": 1, "tasks": 1})
    note = {"to": "coder", "text": "Use tabs."}
    bad = {
        "unknown": ("add_task", task("x", colour="red"), "bad_call"),
        "need": ("add_task", task("x", needs=["absent"]), "bad_plan"),
        "ref": ("add_task", task("../x"), "bad_plan"),
        "waived": ("add_task", task("x", review="none"), "review_required"),
        "own": ("add_task", task("x", role="reviewer"), "no_role"),
        "nobody": ("send_message", note | {"to": "owner"}, "no_role"),
        "long": ("send_message", note | {"text": "x" * 10_001}, "bad_call"),
        "list": ("send_message", [1], "bad_call"),
    }
    late = {
        "twin": ("add_task", task("a", brief="Other."), "bad_plan"),
        "tasks": ("add_task", task("b"), "team_limit"),
        "messages": ("send_message", note | {"text": "More."}, "team_limit"),
    }
    litter = 'cd "${TOWPATH_TOOL%/*}/calls"; mkfifo 1.json; mkdir 2.json; echo { > 3.json; cd - '
    first = (
        litter,
        keeps('"$TOWPATH_TOOL" add_task {', "broken"),
        *(calls(tool, arguments, name) for name, (tool, arguments, _) in bad.items()),
        *[calls("send_message", note), calls("add_task", task("a"))] * 2,
        *(calls(tool, arguments, name) for name, (tool, arguments, _) in late.items()),
    )
    world.script("manager", by_turn(first, DONE))

    done = team(world)

    assert (done.status, done.states) == (0, {"a": "landed"}), done
    assert {name: code(world, name) for name in bad | late} == {n: c for n, (*_, c) in (bad | late).items()}
    assert code(world, "broken") == "bad_call"
    assert world.prompt("coder.a.1").count("Use tabs.") == 1


@only_long
def test_a_call_made_while_the_driver_is_dead_returns_and_is_carried_out_later(world):
    world.project()
    first = ('touch "$SHARED/began"', awaits("killed"), calls("add_task", task("a"), "kept"))
    world.script("manager", by_turn(first, DONE))
    driver = world.start("team", "Build it all")
    eventually((world.shared / "began").exists)
    driver.kill()
    driver.communicate()
    world.release("killed")
    eventually((world.shared / "kept").exists)

    done = world.resume()

    assert "pending" in answer(world, "kept")
    assert (done.status, done.states, world.turns.count("manager.run.1")) == (0, {"a": "landed"}, 2), done


def test_the_mcp_server_outlives_whatever_it_is_sent(tmp_path):
    (tmp_path / "tools.json").write_text('[{"name": "known"}]')
    (tmp_path / "calls").mkdir()
    sent = [
        {"id": 1, "method": "initialize", "params": {"protocolVersion": "2024-11-05"}},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "resources/list"},
        {"id": 3, "method": "tools/call", "params": {"name": "unknown"}},
        [],
        {"id": 4, "method": "tools/call", "params": {"name": "known", "arguments": {"text": "x" * 300_000}}},
    ]
    lines = b"\xff\n\n" + "".join(json.dumps(message) + "\r\n" for message in sent).encode()

    out = subprocess.check_output([sys.executable, "-Im", "towpath.wire", tmp_path, "--mcp"], input=lines)

    replies = [json.loads(line) for line in out.splitlines()]
    codes = [(reply["id"], reply.get("error", {}).get("code")) for reply in replies]
    assert codes == [(None, -32700), (1, None), (2, -32601), (3, -32602), (None, -32600), (4, None)]
    assert (replies[1]["result"]["protocolVersion"], replies[-1]["result"]["isError"]) == ("2024-11-05", True)


@only_long
def test_a_command_agent_that_gives_its_result_and_never_exits_is_not_waited_for(world):
    world.project()
    world.script("coder", "touch a.txt", result({"summary": "Done."}), "exec sleep 3000")

    assert world.build(task("a")).states == {"a": "landed"}
    assert [turn["report"].get("failure") for turn in world.events("TurnEnded")] == [None, None]
