import json
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest

from support import programs
from support.model_server import Call, ModelServer, Say, Write, steps
from support.world import task
from towpath.cli import towpath
from towpath.skill.files import TEXT
from towpath.skill.hook import objection

THEIRS = {"model": "opus", "hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "théirs"}]}]}}


def parse(words):
    """As the command would, without running anything."""
    command, context = towpath, None
    while isinstance(command, click.Group):
        context = click.Context(command, context)
        _, command, words = command.resolve_command(context, words)
    command.make_context("towpath", words, context)


def test_every_command_and_flag_in_the_skill_exists():
    mentions = re.findall(r"\btowpath ([a-z][^`#\n]*)", TEXT.read_text())
    assert len(mentions) > 20
    for mention in mentions:
        parse(shlex.split(mention.replace("USD", "5")))
    run_flags = {flag for option in towpath.get_command(None, "run").params for flag in option.opts}
    assert set(re.findall(r"`(--[\w-]+)", TEXT.read_text())) <= run_flags
    for wrong in ("restart", "status --all", "submit ID --outcome lost"):
        with pytest.raises(click.UsageError):
            parse(wrong.split())


def test_installing_keeps_what_is_there_and_removing_restores_it(world):
    world.project()
    settings, kept = world.home / ".claude/settings.json", world.root / "dotfiles.json"
    kept.write_text("\ufeff" + json.dumps(THEIRS, indent=1).replace("\n", "\r\n"))
    kept.chmod(0o600)
    settings.parent.mkdir()
    settings.symlink_to(kept)
    for _ in range(2):
        assert len(world.towpath("skill", "install", "--hook", "--json").json["changed"]) == 4
    assert len(json.loads(kept.read_text())["hooks"]["PreToolUse"]) == 2
    assert settings.is_symlink() and kept.stat().st_mode & 0o777 == 0o600
    assert world.towpath("skill", "remove").status == 0
    assert json.loads(kept.read_text()) == THEIRS and not list(world.home.rglob("SKILL.md"))

    kept.write_text("{ // mine")
    assert world.towpath("skill", "install", "--hook", "--json").json["error"]["code"] == "skill_in_the_way"
    assert kept.read_text() == "{ // mine" and not list(world.home.rglob("SKILL.md"))

    assert world.towpath("skill", "install", "--project", "--for", "codex").status == 0
    [skill] = world.root.rglob("SKILL.md")
    assert skill == world.repo / ".agents/skills/towpath/SKILL.md"
    skill.write_text(edited := skill.read_text() + "Mine.\n")
    assert world.towpath("skill", "install", "--project").status == 3
    assert skill.read_text() == edited


def test_the_hook_guards_a_live_branch_and_the_archive_and_nothing_else(host, monkeypatch):
    world = host.world
    branch = host.begin("a").json["branch"]
    workspace = Path(host.take()["workspace"])
    monkeypatch.setenv("TOWPATH_HOME", str(world.state))

    def refused(*commands):
        return [each for each in commands if objection(world.repo, {"command": each})]

    harmful = [
        f"git switch {branch}",
        f"git fetch && git branch -D {branch}",
        f"git update-ref refs/heads/{branch} HEAD",
        "rm -r .towpath/archive/001-first",
        "echo x >> .towpath/archive/001-first/plan.md",
        "sed -i s/a/b/ .towpath/archive/001-first/plan.md",
        "*** Begin Patch\n*** Update File: .towpath/archive/001-first/plan.md\n*** End Patch",
    ]
    harmless = [
        f"git log -p {branch}",
        f"git switch --detach {branch}",
        f"git checkout -b mine {branch}",
        "git commit -m Mine",
        "cat .towpath/archive/001-first/plan.md > /tmp/copy 2>&1",
        "cp .towpath/archive/001-first/plan.md .",
    ]
    assert refused(*harmful, *harmless) == harmful

    edit = {"file_path": str(world.repo / "new/file.txt")}
    assert not objection(world.repo, edit)
    world.git("switch", "--quiet", "-C", branch)
    assert "towpath tell" in objection(world.root, edit)
    assert refused("git commit -am Mine", "git merge-base HEAD main", "git switch -") == [
        "git commit -am Mine"
    ]
    assert not objection(world.repo, {"file_path": str(workspace / "a.txt")})
    world.git("switch", "--quiet", "--detach")
    world.towpath("cancel")
    assert not refused(f"git switch {branch}")
    assert (world.towpath("skill", "hook").status, objection(world.root, {"command": "git commit"})) == (
        0,
        None,
    )


def converse(world, kind, script, *arguments):
    with ModelServer(script) as server:
        program = programs.set_up(kind, server, world.home)
        assert world.towpath("skill", "install", "--hook", "--for", kind).status == 0
        done = subprocess.run(
            [program.path / kind, *arguments],
            input="How is my run doing?",
            cwd=world.repo,
            env=world.env | program.env,
            capture_output=True,
            text=True,
            timeout=240,
        )
    assert done.returncode == 0, done
    return server.requests


def test_the_real_claude_loads_the_skill_calls_the_server_and_obeys_the_hook(world):
    run = world.project().build(task("a")).json["run"]
    archived = world.repo / ".towpath/archive/001-first/plan.md"
    script = steps(
        Call("Skill", {"skill": "towpath"}),
        Call("mcp__runs__status", {}),
        Write(str(archived), "rewritten"),
        Write(str(world.repo / "notes.md"), "mine"),
        Say("It is done."),
    )
    servers = json.dumps({"mcpServers": {"runs": {"command": "towpath", "args": ["mcp"]}}})
    allowed = "--allowedTools=Skill,Write,mcp__runs__status"
    first, second, *_, last = converse(world, "claude", script, "-p", allowed, f"--mcp-config={servers}")
    assert "Start, follow and answer Towpath runs" in first.text
    assert "Never answer from memory" not in first.text and "Never answer from memory" in second.text
    assert f'"run": "{run}", "state": "done"' in last.outputs[1]
    assert "is written once" in last.outputs[2] and not archived.exists()
    assert (world.repo / "notes.md").read_text() == "mine"


def test_the_real_codex_finds_the_skill(world):
    [request] = converse(world.project(), "codex", steps(Say("It is done.")), "exec", "-")
    assert "towpath/SKILL.md" in request.text
