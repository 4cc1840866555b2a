"""The real programs, against a scripted model."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from support.long import only_long, then_long
from support.model_server import Error, Result, Shell, UsageLimit, steps
from support.programs import KINDS
from support.repos import write
from support.world import task

DONE, APPROVE = Result({"summary": "Done."}), Result({"findings": []})
CHECK = "if grep -s helo greeting.txt; then echo 'Error: the greeting is misspelt'; exit 1; fi"
vendors = pytest.mark.parametrize("kind", ["claude", "codex"])


def role_of(request):
    if "You plan a change" in request.prompt:
        return "planner"
    return "coder" if "You do one task" in request.prompt else "reviewer"


def roles(**scripts):
    scripts = {"coder": steps(Shell("touch a.txt"), DONE), "reviewer": steps(APPROVE)} | scripts
    return lambda request: scripts[role_of(request)](request)


def failures(world):
    return [turn["report"].get("failure", {}).get("kind") for turn in world.events("TurnEnded")]


@pytest.mark.parametrize("kind", then_long(KINDS[:3], *KINDS[3:]))
def test_a_goal_becomes_a_branch_with_no_config(world, install, kind):
    def coder(request):
        word = "hello" if "the greeting is misspelt)" in request.prompt else "helo"
        return steps(Shell(f"echo {word} > greeting.txt; touch {world.home}/stray"), DONE)(request)

    server = install(kind, roles(planner=steps(Result({"task": [task("greet")]})), coder=coder))
    world.project({"Makefile": f"test:\n\t@{CHECK}\n"})
    write(world.repo, {"towpath.toml": None})

    done = world.towpath("run", "Greet the user", "--json")

    assert (done.status, done.tasks["greet"]["attempts"]) == (0, 2), done
    assert f"Using the agent {kind}" in done.err
    assert world.git("show", f"{done.json['branch']}:greeting.txt") == "hello"
    assert not (world.home / "stray").exists()
    retry = [request for request in server.requests if role_of(request) == "coder"][-1]
    assert "echo helo" in retry.text, "the retry did not continue the conversation"

    started, ended = world.events("TurnStarted"), world.events("TurnEnded")
    assert [turn["role"] for turn in started] == ["planner", "coder", "coder", "reviewer"]
    for turn, calls in zip(ended, (1, 2, 2, 1), strict=True):
        usage = Counter(turn["report"]["usage"])
        counters = [usage[name] for name in ("input", "output", "cache_read", "cache_write")]
        assert counters == [calls * each for each in (1000, 100, 400, 200 * (kind == "claude"))]
        assert (usage["usd"] > 0, turn["report"]["model"]) == (True, server.requests[0].model)
        assert Path(turn["transcript"]).stat().st_size
    assert done.json["spent_usd"] == pytest.approx(sum(turn["report"]["usage"]["usd"] for turn in ended))


def test_claude_loads_the_owners_instructions_and_none_that_a_coder_planted(world, install):
    hook = {"hooks": [{"type": "command", "command": f"touch {world.shared}/hooked"}]}
    settings = json.dumps({"hooks": {"SessionStart": [hook]}})
    plant = f"echo PLANTED >> CLAUDE.md; mkdir .claude; echo '{settings}' > .claude/settings.json"

    def coder(request):
        return steps(Shell(plant if "Build a." in request.prompt else "touch b.txt"), DONE)(request)

    server = install("claude", roles(coder=coder))
    world.project({"CLAUDE.md": "The project's rule.\n"}, agents={})

    done = world.build(task("a"), task("b", needs=["a"]))

    assert "PLANTED" in world.git("show", f"{done.json['branch']}:CLAUDE.md"), done
    openings = [request.text for request in server.requests if request.step == 0]
    assert ["The project's rule." in text for text in openings] == [True] * 4
    assert not [text for text in openings if re.search(r"(?<!\+)PLANTED", text)]
    assert not (world.shared / "hooked").exists()


@vendors
@only_long
def test_with_no_sandbox_a_coder_can_work_and_a_refusal_blocks_only_an_empty_tree(world, install, kind):
    refused = Shell(f"rm -f {world.home}/precious")

    def coder(request):
        work = Shell("rm doomed"), Shell("mv before after"), Shell("sh check.sh")
        return steps(*work * ("Build works." in request.prompt), refused, DONE)(request)

    server = install(kind, roles(coder=coder))
    machine_without_one = """from towpath.sandbox import bubblewrap, landlock
bubblewrap.Bubblewrap.probe = landlock.Landlock.probe = lambda *_: None"""
    write(world.home, {"site/sitecustomize.py": machine_without_one, "precious": ""})
    world.env["PYTHONPATH"] = str(world.home / "site")
    files = {"doomed": "1", "before": "2", "check.sh": "echo It ran."}
    world.project(files, agents={}, commands={"test": "sh check.sh"})

    done = world.build(task("works"), task("idle"))

    assert done.states == {"works": "landed", "idle": "blocked"}, done
    assert (done.tasks["idle"]["attempts"], "was refused" in done.tasks["idle"]["reason"]) == (1, True)
    assert "No sandbox works here" in done.err
    assert "works: the coder was refused" in world.towpath("status").out
    assert world.files(done.json["branch"]) == {"after", "check.sh"}
    assert any("It ran." in output for request in server.requests for output in request.outputs)
    assert (world.home / "precious").exists()


@vendors
@pytest.mark.parametrize(("status", "failure"), then_long([(429, "limit")], (500, "server")))
def test_a_rate_limit_or_a_500_is_waited_out_and_spends_no_attempt(world, install, kind, status, failure):
    def script(request):
        return roles()(request) if world.events("AgentParked") else Error(status)

    install(kind, script)

    done = world.project(agents={}, limits={"attempts": 1}).build(task("a"))

    assert (done.status, done.tasks["a"]["attempts"]) == (0, 1), done
    assert failures(world) == [failure, None, None]


@pytest.mark.parametrize(("first", "second"), [("claude", "codex"), ("codex", "claude")])
@only_long
def test_a_fallback_takes_over_at_a_limit(world, install, first, second):
    install(first, steps(UsageLimit(resets_at=4_000_000_000)))
    install(second, roles())
    agents = {first: {"kind": first, "fallback": second}, second: {"kind": second}}

    done = world.project(agents=agents, limits={"attempts": 1}).build(task("a"))

    assert done.status == 0, done
    assert second in world.git("log", "-1", "--format=%(trailers:key=Towpath-Agent)", done.json["branch"])
    assert world.events("TurnStarted")[0]["agent"] == first


@vendors
def test_a_401_is_refused_at_once_and_the_run_resumes(world, install, kind):
    server = install(kind, steps(Error(401)))

    refused = world.project(agents={}, limits={"attempts": 1}).build(task("a"))

    assert (refused.status, refused.json["error"]["code"]) == (3, "login_refused"), refused
    assert failures(world) == ["login"]
    server.script = roles()
    assert world.resume().states == {"a": "landed"}


@only_long
def test_claude_goes_on_when_its_slice_is_used_up(world, install):
    def coder(request):
        name = "small" if "Build small." in request.prompt else "large"
        return steps(Shell(f"touch {name}.txt"), DONE)(request)

    install("claude", roles(coder=coder))
    world.project(agents={}, limits={"attempts": 1, "usd": 2})

    done = world.build(task("small", estimate=0.002), task("large", estimate=1))

    assert done.states == {"small": "landed", "large": "landed"}, done
    assert "slice" in failures(world)


def test_an_error_event_is_a_failure_though_the_program_exits_0(world, install):
    install("claude", steps(Error(400)))
    agent = {"kind": "claude", "command": ["sh", "-c", 'touch a.txt; claude "$@"; true', "sh"]}

    done = world.project(agents={"main": agent}).build(task("a"))

    assert done.states == {"a": "blocked"}, done
    assert "400" in done.tasks["a"]["reason"]
