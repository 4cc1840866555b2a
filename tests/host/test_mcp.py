import json
import subprocess

import pytest

from support.long import only_long
from support.world import task


@pytest.fixture
def use(host):
    server = host.world.start("mcp", stdin=subprocess.PIPE)

    def use(name, **arguments):
        request = {"id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        print(json.dumps(request), file=server.stdin, flush=True)
        return json.loads(json.loads(server.stdout.readline())["result"]["content"][0]["text"])

    return use


def after_work(use):
    while (step := use("next"))["next"] == "again":
        pass
    return step


def test_an_agent_takes_turns_and_answers_but_cannot_settle_what_is_reserved(host, use):
    world = host.world
    run = use("start", plan=str(world.plan(task("a"))))["run"]
    question = {"text": "Which?", "options": {"a": "This", "b": "That"}, "recommended": "a"}
    use("submit", id=after_work(use)["turn"]["id"], result={"question": question})
    assert after_work(use)["next"] == "decision"
    [answered] = use("answer", reply="d1b")["decisions"]
    assert (answered["answer"], answered["answered_by"], answered["channel"]) == ("b", "agent:mcp", "mcp")

    costly = question | {"text": "Buy a licence?", "money": True}
    use("submit", id=after_work(use)["turn"]["id"], result={"question": costly})
    assert after_work(use)["next"] == "decision"
    assert use("answer", reply="d2a")["error"]["code"] == "decision_reserved"
    assert use("answer", reply="d2a", by="human")["error"]["code"] == "bad_call"
    assert use("answer", reply="d2a --by human")["error"]["code"] == "decision_reserved"
    assert use("answer", reply="all")["decisions"][1]["answer"] is None
    assert "d2" in str(use("why")["holds"])

    assert use("tell", task="a", words="--help")["run"] == run
    assert run in use("report")["markdown"]


@only_long
def test_every_other_tool_reaches_its_command_and_bad_calls_are_answers(host, use):
    assert use("runs")["runs"] == []
    for name, arguments in {"resume": {}, "cancel": {}, "retry": {"task": "a"}}.items():
        assert use(name, run="--help", **arguments)["error"]["code"] == "no_run"
    assert use("start", goal="Go", budget=1000)["error"]["code"] == "bad_call"
    assert use("start", goal="a\0b")["error"]["code"] == "bad_call"
    assert use("start", goal="x" * 3_000_000)["error"]["code"] == "system_error"
