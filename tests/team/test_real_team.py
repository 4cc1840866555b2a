"""The real programs call the tools over MCP, from inside the sandbox."""

import json
import re
from dataclasses import replace

import pytest

from support.model_server import Call, Result, Shell, steps
from support.seats import team
from support.world import task

STILL_RUNNING = "Call it again"


def tool(kind, name, arguments):
    if kind == "codex":
        return Call(name, arguments, namespace="mcp__towpath")
    return Call(f"mcp__towpath__{name}", arguments)


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_manager_hands_out_a_task_and_its_coder_asks_for_a_reviewer_that_does_not_exist_yet(
    world, install, kind
):
    def script(request):
        seat = re.search(r"You are (\w+)-\d", request.prompt)[1]
        if seat == "manager" and "(landed)" in request.prompt:
            return Result({"done": True})
        if seat == "manager" and "The action announce" in request.prompt:
            return Result({"summary": "Heard."})
        if seat == "coder":  # On a loaded machine, a check takes more than one call.
            if request.outputs and STILL_RUNNING in request.outputs[-1]:
                return tool(kind, "run_check", {"name": "test"})
            request = replace(
                request, outputs=[each for each in request.outputs if STILL_RUNNING not in each]
            )
        return {
            "manager": steps(
                tool(
                    kind, "request_action", {"action": "announce", "arguments": {"text": "We begin; $HOME"}}
                ),
                tool(kind, "add_task", task("greet")),
                Result({"summary": "Handed out."}),
            ),
            "coder": steps(
                Shell(f"echo hello > greeting.txt; touch {world.home}/stray"),
                tool(kind, "run_check", {"name": "test"}),
                tool(kind, "request_review", {"note": "Mind the spelling."}),
                Result({"summary": "Done."}),
            ),
            "reviewer": steps(tool(kind, "read_tasks", {}), Result({"findings": []})),
        }[seat](request)

    server = install(kind, script)
    announce = {"command": ["mkdir", "{text}"], "arguments": {"text": "Any"}, "policy": "proceed"}
    tables = {"commands": {"test": "cat greeting.txt || true"}, "actions": {"announce": announce}}
    world.project(agents={}, sandbox={"mode": "required"}, **tables)

    done = team(world)

    assert (done.status, done.states) == (0, {"greet": "landed"}), done
    assert world.git("show", f"{done.json['branch']}:greeting.txt") == "hello"
    assert [each["state"] for each in done.json["actions"]] == ["done"]
    assert (world.repo / "We begin; $HOME").is_dir()
    assert not (world.home / "stray").exists()
    assert [each.get("held") for each in world.events("ReviewRequested")] == [None]
    assert [seat["seat"] for seat in done.json["team"]["seats"]] == ["manager-1", "coder-1", "reviewer-1"]
    heard = "\n".join(output for request in server.requests for output in request.outputs)
    for said in ({"task": "greet"}, {"held": None}, {"state": "passed"}, {"title": "Add greet"}):
        assert json.dumps(said)[1:-1] in heard
    assert any("Mind the spelling." in r.prompt for r in server.requests if "You are reviewer-1" in r.prompt)
