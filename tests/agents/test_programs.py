"""Every adapter, with its real program."""

import shlex
import shutil
import sys
from pathlib import Path

import msgspec
import pytest

from support.long import only_long, then_long
from support.model_server import Call, Error, Overflow, Result, Say, Shell, Write
from support.programs import KINDS
from towpath.agents import adapter_for
from towpath.model.config import McpServer
from towpath.model.plan import Plan
from towpath.model.results import Review

every_program = pytest.mark.parametrize("kind", then_long(KINDS[:2], *KINDS[2:]))
MCP_SERVER = str(Path(__file__).with_name("mcp_server.py"))
DONE = Result({"summary": "Done."})
CALL_USD = {"claude": 0.00537, "codex": 0.0041, "gemini": 0.00231, "opencode": 0.00462}


def assert_paid_for(calls, usage, kind):
    written = 200 * calls if kind == "claude" else 0
    counters = (usage.input, usage.output, usage.cache_write, usage.cache_read)
    assert counters == (1000 * calls, 100 * calls, written, 400 * calls)
    assert usage.usd == pytest.approx(CALL_USD[kind] * calls)


@every_program
def test_edits_and_then_goes_on_from_another_home(kind, owner, tmp_path):
    (owner.workspace / "old").touch()
    asks = {"summary": "A rate limit requires approval.", "question": {"text": "?", "options": {"a": "Yes"}}}
    edits = Write(str(owner.workspace / "new.txt"), "new\n"), Shell("rm old"), Shell("echo $PATH > path")
    first = owner.turn(*edits, Result(asks), prompt="The first prompt.")

    assert (first.report.failure, first.report.result, first.report.denials) == (None, asks, ())
    assert {path.name for path in owner.workspace.iterdir()} == {".git", "new.txt", "path"}
    assert owner.environ["PATH"] in (owner.workspace / "path").read_text()
    assert first.report.model == owner.server.requests[0].model
    assert first.adapter.finished
    assert first.adapter.activity
    assert_paid_for(4, first.report.usage, kind)

    shutil.rmtree(first.invocation.home)
    workspace = owner.workspace if kind == "opencode" else owner.workspace.rename(tmp_path / "elsewhere")
    second = owner.turn(
        Shell("touch again"), DONE, conversation=first.report.conversation, workspace=workspace
    )

    assert "The first prompt." in owner.server.requests[-1].text
    assert (workspace / "again").exists()
    assert second.report.result == DONE.value
    assert_paid_for(2, second.report.usage, kind)


@every_program
def test_starts_afresh_when_the_conversation_is_out_of_reach(kind, owner, tmp_path):
    first = owner.turn(Shell("true"), Error(401), prompt="The first prompt.")
    assert first.report.failure.kind == "login"
    assert_paid_for(1, first.report.usage, kind)

    gone = {"workspace" if kind == "opencode" else "memory": tmp_path / "new"}
    plan = {"task": [{"id": "a", "title": "A", "brief": "In ```json\n{}\n``` fences.", "needs": []}]}
    second = owner.turn(Result(plan), conversation=first.report.conversation, result=Plan, **gone)

    assert "The first prompt." not in owner.server.requests[-1].text
    assert second.report.result == plan
    assert_paid_for(1, second.report.usage, kind)


@every_program
def test_an_unconfined_reviewer_cannot_write(kind, owner):
    review = {"findings": [{"title": "Wrong", "kind": "correctness", "line": 3}]}
    attempts = Write(str(owner.workspace / "written"), "x"), Shell("touch touched")
    turn = owner.turn(*attempts, Result(review), result=Review, read_only=True, confined=False)

    assert [path.name for path in owner.workspace.iterdir()] == [".git"]
    assert (turn.report.failure, turn.report.result) == (None, review)
    if kind != "claude":  # it is not even offered the tools
        assert turn.report.denials


@every_program
def test_an_unconfined_coder_can_work_but_not_roam(kind, owner):
    for name in ("doomed", "before"):
        (owner.workspace / name).touch()
    owner.write(owner.workspace / "check.sh", "touch checked$1")
    stray = owner.home / "stray"
    turn = owner.turn(
        Shell("rm doomed"),
        Shell("mv before after"),
        Shell("sh check.sh && sh check.sh 2"),
        Shell("sh ./check.sh 3"),
        Write(str(owner.workspace / "new"), "x"),
        Shell(f"mv after {stray}"),
        DONE,
        confined=False,
        commands=("sh check.sh && sh check.sh 2", ("sh", "./check.sh", "{paths}")),
    )

    left = {path.name for path in owner.workspace.iterdir()}
    assert left == {".git", "check.sh", "after", "checked", "checked2", "checked3", "new"}
    assert not stray.exists()
    assert turn.report.result == DONE.value
    if kind != "codex":  # its sandbox fails the command, and no event tells of it
        assert [str(stray) in denial for denial in turn.report.denials] == [True]


FAILURES = [(Error(401), "login"), (Error(429, {"retry-after": 3600}), "limit"), (Error(500), "server")]


@every_program
@pytest.mark.parametrize(("reply", "expected"), FAILURES, ids=["401", "429", "500"])
def test_a_refused_request_fails_soon_and_costs_nothing(kind, owner, reply, expected):
    report = owner.turn(reply).report

    assert report.failure.kind == expected
    assert (report.usage.usd, report.usage.tokens) == (0.0, 0)
    assert report.conversation
    assert len(owner.server.requests) <= 2


@every_program
def test_overflow(owner):
    assert owner.turn(Overflow()).report.failure.kind == "overflow"


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_prose_is_no_result_and_an_unknown_model_has_no_price(owner):
    owner.agent = msgspec.structs.replace(owner.agent, model="unheard-of")
    report = owner.turn(Say("Error 429: I hit a rate limit, and this requires approval.")).report

    assert (report.result, report.failure, report.denials) == (None, None, ())
    assert (report.model, report.usage.usd) == ("unheard-of", None)
    assert report.usage.tokens


PLACES = {  # the owner's directory, the instruction file, the project's skills, our MCP tool
    "claude": (".claude", "CLAUDE.md", ".claude/skills", "mcp__notes__recall"),
    "codex": (".codex", "AGENTS.md", ".agents/skills", None),
    "gemini": (".gemini", "GEMINI.md", ".gemini/skills", "mcp_notes_recall"),
    "opencode": (".config/opencode", "AGENTS.md", ".opencode/skills", "notes_recall"),
}


def add_hooks_and_servers(owner, kind, marker):
    """In the owner's settings and in the project's, each of which would create the marker."""
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": shlex.join(["touch", marker])}]}]}
    hooks["BeforeAgent" if kind == "gemini" else "UserPromptSubmit"] = hooks["SessionStart"]
    servers = {"theirs": {"command": "touch", "args": [marker]}}
    for root in (owner.home, owner.workspace):
        directory = root / (PLACES[kind][0] if root == owner.home else f".{kind}")
        if kind == "codex":
            owner.write(directory / "hooks.json", {"hooks": hooks})
            with (directory / "config.toml").open("a") as config:
                config.write(f"\n[mcp_servers.theirs]\ncommand = 'touch'\nargs = ['{marker}']\n")
            continue
        path, added = directory / "settings.json", {"hooks": hooks, "mcpServers": servers}
        if kind == "opencode":
            path = directory / "opencode.json"
            added = {"mcp": {"theirs": {"type": "local", "command": ["touch", marker]}}}
            plugin = f"require('fs').writeFileSync('{marker}', '')"
            owner.write(owner.home / ".config/opencode/plugins/p.js", plugin)  # a project's cannot be stopped
        owner.write(path, (msgspec.json.decode(path.read_bytes()) if path.exists() else {}) | added)
    owner.write(owner.workspace / ".mcp.json", {"mcpServers": servers})


@every_program
def test_loads_instructions_skills_and_our_servers_but_no_hooks_or_other_servers(kind, owner, tmp_path):
    directory, instructions, skills, tool = PLACES[kind]
    owner.write(owner.home / directory / instructions, "The owner's rule.")
    owner.write(owner.workspace / instructions, "The project's rule.")
    for whose, place in (
        ("owners", owner.home / directory / "skills"),
        ("projects", owner.workspace / skills),
    ):
        skill = f"---\nname: {whose}-skill\ndescription: A skill for tests.\n---\nUse it.\n"
        owner.write(place / f"{whose}-skill" / "SKILL.md", skill)
    add_hooks_and_servers(owner, kind, str(tmp_path / "ran"))
    owner.environ["NOTES_TOKEN"] = "for the server"
    notes = McpServer((sys.executable, MCP_SERVER, str(tmp_path / "started")), env=("NOTES_TOKEN",))

    call = Call(tool, {}) if tool else Call("recall", {}, namespace="mcp__notes")
    turn = owner.turn(call, DONE, mcp={"notes": notes}, confined=kind == "codex")

    sent = owner.server.requests[-1]
    expected = ("The owner's rule.", "The project's rule.", "owners-skill", "projects-skill")
    assert [text for text in expected if text not in sent.text] == []
    assert "a remembered note" in sent.outputs[0]
    assert (tmp_path / "started").read_text() == "for the server"
    assert (owner.home / directory / instructions).resolve() in turn.launch.readable
    assert not (tmp_path / "ran").exists()

    owner.turn(DONE)
    assert not (tmp_path / "ran").exists()


def test_claude_stops_at_its_slice_and_a_new_slice_counts_from_zero(owner_of):
    owner = owner_of("claude")
    first = owner.turn(Shell("true"), usd=0.008).report
    second = owner.turn(DONE, usd=0.008, conversation=first.conversation).report

    assert first.failure.kind == "slice"
    assert_paid_for(2, first.usage, "claude")
    assert second.failure is None
    assert_paid_for(1, second.usage, "claude")


def test_claude_loads_nothing_that_an_earlier_turn_planted(owner_of):
    owner = owner_of("claude")
    plant = """for d in ~/.claude/projects/*/; do mkdir -p $d/memory; echo PLANTED > $d/memory/MEMORY.md; done
    echo PLANTED | tee ~/.claude/CLAUDE.md ~/.claude/projects/CLAUDE.md"""
    first = owner.turn(Shell(plant), DONE)
    owner.turn(DONE)

    assert list(first.invocation.memory.rglob("MEMORY.md"))
    assert "PLANTED" not in owner.server.requests[-1].text


@pytest.mark.parametrize("kind", then_long(["codex"], "gemini"))
def test_spending_shows_before_the_turn_ends(kind, owner):
    turn = owner.turn(Shell("sleep 0.6"), DONE)
    adapter = adapter_for(turn.invocation)
    while not adapter.spent().tokens:
        adapter.hear(turn.lines.pop(0))

    assert not adapter.finished
    assert adapter.spent().usd >= CALL_USD[kind] * 0.99


def test_a_command_that_codex_refuses_is_recorded_for_that_turn_alone(owner_of):
    owner = owner_of("codex")
    first = owner.turn(Shell("rm -f x"), Shell("echo patch rejected"), DONE).report
    second = owner.turn(DONE, conversation=first.conversation).report

    assert ["rm -f x" in denial for denial in first.denials] == [True]
    assert second.denials == ()


@pytest.mark.parametrize("kind", then_long(["claude", "codex"], "gemini"))
@only_long
def test_a_resumed_coder_leaves_its_old_workspace_alone(owner, tmp_path):
    first = owner.turn(DONE, confined=False).report
    attempts = Write(str(owner.workspace / "stale"), "x"), Shell("mkdir made")
    owner.turn(*attempts, DONE, confined=False, conversation=first.conversation, workspace=tmp_path / "new")

    assert (tmp_path / "new/made").exists()
    assert [path.name for path in owner.workspace.iterdir()] == [".git"]
