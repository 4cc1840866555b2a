"""The doctor says what a run would meet."""

import json
import subprocess

import pytest

from support.long import only_long
from support.model_server import ModelServer
from support.night import code
from support.programs import KEY, set_up
from support.repos import write
from support.world import task
from towpath import __version__


def rows(world, *flags, **options):
    done = world.towpath("doctor", "--json", *flags, **options)
    found = {row["name"]: row for row in done.json["rows"]}
    assert all(row["result"] == "pass" or (row["code"] and row["fix"]) for row in found.values())
    return done, found


def paste(world, command):
    """Gives the PATH that the shell has afterwards."""
    argv = ["sh", "-ec", f'{command}\necho "$PATH"']
    return subprocess.run(argv, env=world.env, capture_output=True, text=True, check=True).stdout.strip()


def test_a_sound_project_is_ok_from_inside_the_sandbox_and_no_run_or_turn_is_made(world):
    escape = world.root / "escaped"
    world.project(commands={"test": f"! touch {escape} || true", "lint": "false"})

    done = world.towpath("doctor")

    lines = done.out.splitlines()
    assert (done.status, lines[-1]) == (0, f"towpath: ok {__version__}"), done
    results = {words[1]: words[0] for line in lines[:-1] if line[0] != " " and (words := line.split())}
    passing = ("git", "python", "agent:main", "sandbox", "config", "command:test")
    assert (
        dict.fromkeys(passing, "pass") | {"command:lint": "warn", "gh": "warn"}
    ).items() <= results.items()
    assert (escape.exists(), world.turns, code(world.towpath("status", "--json"))) == (
        False,
        [],
        (2, "no_run"),
    )


@pytest.mark.parametrize(
    ("tables", "row", "expected"),
    [
        ({"agents": {"x": {"kind": "command", "command": ["nobody"]}}}, "agent:x", (3, "agent_missing")),
        (
            {"agents": {"x": {"kind": "claude", "command": ["true"]}}},
            "agent:x",
            (3, "agent_settings_unreadable"),
        ),
        ({"commands": {"services": "false", "test": "true"}}, "commands", (3, "services_failed")),
        ({"min_version": 0.1}, "config", (2, "bad_config")),
        ({"sandbox": {"writable": ["relative"]}}, "sandbox", (2, "bad_writable_path")),
        ({"paid": {"x": {"command": "eval", "adapter": "false"}}}, "paid:x", (3, "adapter_failed")),
    ],
)
def test_the_doctor_and_a_run_agree(world, tables, row, expected):
    write(world.home, {".claude/settings.json": "{broken"})
    done, found = rows(world.project(**tables))

    assert code(done) == code(world.build(task("a"))) == expected, done
    assert (done.json["verdict"], world.turns) == (f"towpath: fail {row}", [])
    assert "resume" not in found[row]["fix"]


def test_an_old_git_and_an_unusable_state_directory_fail_both(world):
    world.project()
    env = world.env | {"TOWPATH_HOME": str(world.repo / "README.md/state")}
    run = ("run", "--json", "--plan", world.plan(task("a")))
    assert code(rows(world, env=env)[0]) == code(world.towpath(*run, env=env)) == (3, "state_unusable")

    old = f'case "$*" in *--version) echo git version 2.30.1;; *) exec {world.root}/bin/git "$@";; esac'
    write(world.root, {"old/git": f"#!/bin/sh\n{old}\n"})
    world.env["PATH"] = f"{world.root}/old:{world.env['PATH']}"
    assert code(rows(world)[0]) == code(world.towpath(*run)) == (3, "git_too_old")


def test_a_program_off_path_is_named_and_the_fix_holds_in_a_fresh_shell(world):
    write(world.home, {".nvm/versions/node/v2 it's/bin/claude": "#!/bin/sh\necho 9.9\n"})
    done, _ = rows(world.project(agents={}), "--quick")
    assert code(done) == code(world.build(task("a"))) == (3, "not_on_path")

    world.env["PATH"] = paste(world, done.json["error"]["fix"])
    done, found = rows(world, "--quick")
    assert (done.status, found["agent:claude"]["code"]) == (0, "login_missing")

    assert "towpath is installed" in found["shell"]["message"]
    paste(world, found["shell"]["fix"])
    assert rows(world, "--quick")[1]["shell"]["message"] == "a new /bin/sh finds towpath, git, claude"


def test_it_runs_the_commands_afresh_each_time(world):
    mark = world.shared / "runner"
    write(world.shared, {"runner": "#!/bin/sh\n"})
    assert rows(world.project(commands={"test": str(mark)}))[0].status == 0
    mark.unlink()
    assert code(rows(world)[0]) == code(world.build(task("a"))) == (3, "program_missing")


def test_outside_a_repository_the_machine_alone_is_judged(world):
    write(world.root, {"bin/codex": "#!/bin/sh\necho 1\n"})
    done, found = rows(world, cwd=world.home)
    assert (done.status, found["config"]["code"], found["commands"]["code"]) == (
        0,
        "not_a_repository",
        "not_tried",
    )


@only_long
def test_each_real_agent_has_its_version_and_login_named_and_nothing_is_spent(world):
    keys = {
        "claude": "ANTHROPIC_API_KEY",
        "codex": "SCRIPTED_KEY",
        "gemini": "GEMINI_API_KEY",
        "opencode": "SCRIPTED_KEY",
    }
    with ModelServer(None) as server:
        programs = {kind: set_up(kind, server, world.home) for kind in keys}
        for program in programs.values():
            world.env |= program.env | {"PATH": f"{program.path}:{world.env['PATH']}"}
        agents = {kind: program.agent for kind, program in programs.items()}
        done, found = rows(world.project(agents=agents, review={"panel": list(keys)}), "--quick")

    assert (done.status, server.requests, KEY in json.dumps(found)) == (0, [], False), done
    for kind, key in keys.items():
        version, login = found[f"agent:{kind}"]["message"].split("; bills ")
        assert (login, version.rpartition(kind)[2].count(".")) == (f"the key in ${key}", 2), version
