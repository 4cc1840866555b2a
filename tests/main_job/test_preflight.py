"""What is proved, refused and remembered before the first paid turn."""

import os
import pty
import venv

import pytest

from support.long import only_long
from support.repos import commit, write
from support.world import eventually, result, task, writes


def refusal(world, done):
    assert (done.status, world.turns) == (3, []), done
    return done.json["error"]


def lines(path):
    return len(path.read_text().splitlines())


def test_an_ignored_file_is_named_with_the_setting_that_mends_it(world):
    commands = {"test": "cat .env"}
    world.project({".gitignore": ".env\n"}, commands=commands)
    write(world.repo, {".env": "KEY=1\n"})

    error = refusal(world, world.build(task("a")))

    assert (error["code"], 'copy = [".env"]' in error["fix"]) == ("file_missing", True)
    world.configure(commands=commands, workspace={"copy": [".env"]})
    assert world.files(world.resume().json["branch"]) == {".gitignore", "a.txt"}


def test_ignored_dependencies_call_for_an_install_command(world):
    world.project({".gitignore": "node_modules/\n"}, commands={"test": "node -e \"require('left')\""})
    write(world.repo, {"node_modules/left/index.js": ""})

    error = refusal(world, world.build(task("a")))

    assert "node_modules" in error["message"]
    assert "Cannot find module 'left'" in error["message"]
    assert "install =" in error["fix"]


NOISY = "echo 'warning: old'; echo 'error: no such package: left'; echo 'See the log.'; exit 1"
ASKS = {"question": {"text": "Which?", "options": {"a": "This", "b": "That"}}}
ABSENT = {"kind": "command", "command": ["no-such-agent"]}


@pytest.mark.parametrize(
    ("tables", "code", "named"),
    [
        ({"commands": {"test": "no-such-runner -v"}}, "program_missing", "test needs no-such-runner"),
        ({"commands": {"test": ["no-such-runner"]}}, "program_missing", "test needs no-such-runner"),
        (
            {"commands": {"install": "no-such-tool", "test": "true"}},
            "program_missing",
            "install needs no-such",
        ),
        ({"commands": {"install": NOISY, "test": "true"}}, "base_unusable", "no such package: left"),
        ({"commands": {"services": NOISY, "test": "true"}}, "services_failed", "no such package: left"),
        (
            {"commands": {"services": f"sleep 2; {NOISY}", "test": "false"}},
            "services_failed",
            "no such package",
        ),
        ({"commands": {"test": "sleep 60"}, "limits": {"check_seconds": 0.5}}, "base_unusable", "timed out"),
        ({"agents": {}}, "agent_missing", "No agent program"),
        (
            {"agents": {"main": {**ABSENT, "command": ["true"], "fallback": "spare"}, "spare": ABSENT}},
            "agent_missing",
            "no-such-agent",
        ),
    ],
)
def test_a_refusal_names_the_cause(world, tables, code, named):
    error = refusal(world, world.project(**tables).build(task("a")))

    assert (error["code"], named in error["message"]) == (code, True), error


@pytest.mark.parametrize("line", ['urls = "tgram://SECRET"', "urls = [tgram://SECRET]"])
def test_a_faulty_config_is_not_quoted_with_a_notifiers_password(world, line):
    write(world.project().repo, {"towpath.toml": f"[notices]\n{line}\n"})

    done = world.build(task("a"))

    assert (done.status, "tgram://" in done.err, "SECRET" in done.out + done.err) == (2, True, False)


@only_long
def test_a_green_base_is_checked_once_until_its_files_or_commands_change(world):
    runs = world.shared / "runs"
    count = f"test -e a.txt || echo >> {runs}"
    world.project(commands={"test": count})

    assert [world.build(task("a")).status, world.build(task("a")).status, lines(runs)] == [0, 0, 1]
    commit(world.repo, {"new.txt": ""})
    assert [world.build(task("a")).status, lines(runs)] == [0, 2]
    world.configure(commands={"test": f"{count}; true"})
    assert [world.build(task("a")).status, lines(runs)] == [0, 3]


def test_a_red_base_is_remembered_only_until_something_changes(world):
    runs = world.shared / "runs"
    world.project(commands={"test": f"echo >> {runs}; runner"})

    assert [world.build(task("a")).status, world.build(task("a")).status, lines(runs)] == [3, 3, 1]
    assert [world.resume().status, lines(runs)] == [3, 2]
    write(world.root, {"bin/runner": "#!/bin/sh\n"})
    assert world.build(task("a")).states == {"a": "landed"}


def test_a_suite_that_fails_as_a_whole_is_the_owners_call(world):
    world.project(commands={"test": f"test -e {world.shared}/up || {{ {NOISY}; }}"})

    waiting = world.build(task("a"), flags=["--unattended"])

    assert (waiting.status, world.turns) == (4, []), waiting
    assert "no such package: left" in waiting.json["decisions"][0]["question"]
    world.release("up")
    assert world.resume().states == {"a": "landed"}


def test_services_that_return_run_once_and_outside_the_sandbox(world):
    started = world.home / "started"
    world.project(commands={"services": f"echo >> {started}", "test": f"test -e {started}"})

    assert [world.build(task("a"), task("b")).status, world.resume().status, lines(started)] == [0, 0, 1]


@only_long
def test_services_in_the_foreground_get_time_to_start_and_end_with_the_driver(world):
    up = world.shared / "up"
    serve = f"trap 'rm {up}; exit' TERM; sleep 1.8; touch {up}; sleep 600 & wait"
    world.project(commands={"services": serve, "test": f"test -e {up}"})
    world.script("coder.a.1", f"[ $NTH = 1 ] && {result(ASKS)}", "touch a.txt")

    assert world.build(task("a")).states == {"a": "waiting"}
    eventually(lambda: not up.exists())
    world.answer("d1a")
    done = world.resume()

    assert (done.status, done.tasks["a"]["attempts"], done.json["flaky"]) == (0, 1, []), done


def test_an_editable_install_of_the_checkout_does_not_stand_in_for_the_workspace(world):
    venv.create(world.home / "env", symlinks=True)
    write(next(world.home.glob("env/lib/*/site-packages")), {"calc.pth": f"{world.repo}/src\n"})
    world.env["PATH"] = f"{world.home}/env/bin{os.pathsep}{world.env['PATH']}"
    files = {"pyproject.toml": "", "src/calc.py": "ONE = 1\n"}
    world.project(
        files, commands={"test": "python -c 'import calc; assert calc.ONE'"}, limits={"attempts": 1}
    )
    world.script("coder.breaks", writes({"src/calc.py": "ONE = 0\n"}))

    assert world.build(task("breaks"), task("fine")).states == {"breaks": "blocked", "fine": "landed"}


@pytest.fixture
def unconfigured(world, install):
    """A project with an ignored .env, on a machine with two agents."""
    world.project({".gitignore": ".env*\n", "Makefile": "test:\n\ttrue\n"})
    write(world.repo, {"towpath.toml": None, ".env": "KEY=1\n", ".env.production": "KEY=2\n"})
    for kind in ("claude", "codex"):
        install(kind, None)
    return world


def test_init_without_a_terminal_leaves_its_offers_as_comments_and_never_overwrites(unconfigured):
    world, path = unconfigured, unconfigured.repo / "towpath.toml"

    assert world.towpath("init").status == 0
    text = path.read_text()
    expected = {'test = "make test"', 'default = "claude"', '# reviewer = "codex"', '# copy = [".env"]'}
    assert expected <= set(text.splitlines())

    path.write_text(text + "# Mine.\n")
    assert world.towpath("init", "--json").json["error"]["code"] == "config_exists"
    assert path.read_text().endswith("# Mine.\n")


def test_init_in_a_terminal_asks(unconfigured):
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal, "rb") as screen:
        keys.write(b"y\ny\n")
        assert unconfigured.towpath("init", stdin=screen, stdout=screen).status == 0

    written = (unconfigured.repo / "towpath.toml").read_text().splitlines()
    assert {'reviewer = "codex"', 'copy = [".env"]'} <= set(written)
