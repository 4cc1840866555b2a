import os
import pty
import re
from contextlib import suppress

import pytest

from support.world import costs, result, task

ESCAPE = "\x1b]0;owned\x07 [bold red]x[/] \u202e"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["run"], "bad_usage"),
        (["run", " "], "bad_goal"),
        (["run", "goal", "--budget", "nan"], "bad_usage"),
        (["run", "goal", "--parallel", "0"], "bad_usage"),
        (["run", "--plan", "absent.toml"], "unreadable_file"),
        (["status"], "no_run"),
        (["status", "--colour"], "bad_usage"),
        (["stats"], "bad_usage"),
    ],
)
def test_json_is_one_object_even_for_bad_input(world, arguments, code):
    done = world.project().towpath(*arguments, "--json")

    assert (done.status, done.json["version"], done.json["error"]["code"]) == (2, 1, code)
    assert done.json["error"]["message"] and done.json["error"]["fix"]
    assert world.turns == []


def test_a_pipe_gets_plain_lines_and_the_end_names_commands_that_work(world):
    world.project()
    world.script(
        "reviewer", result({"findings": [{"kind": "style", "title": ESCAPE, "path": "a.txt", "line": 1}]})
    )

    done = world.towpath("run", "--plan", world.plan(task("a")))

    assert "a: landed as" in done.err
    assert "owned" in done.out
    assert not re.search("[\x1b\x07\u202e]", done.out + done.err + world.towpath("log").out)
    show, try_it, merge = (line.split() for line in re.findall(r"(?m)^  git (.*?) +#", done.out))
    assert "+a" in world.git(*show)
    world.git(*try_it)
    assert (world.repo / "a.txt").exists()
    world.git("switch", "main")
    world.git(*merge)
    assert "a.txt" in world.files("main")


def test_a_terminal_gets_a_live_table(world):
    world.project()
    world.script("coder", f"echo 'reading the code {ESCAPE}'", "sleep 2", "touch a.txt", costs(0.25))
    world.script("reviewer", "sleep 1", result({"findings": []}), costs(0))
    screen, terminal = pty.openpty()
    env = world.env | {"TERM": "xterm", "COLUMNS": "120"}
    driver = world.start("run", "--plan", world.plan(task("a")), stdout=terminal, stderr=terminal, env=env)
    os.close(terminal)
    seen = b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
        while chunk := file.read(4096):
            seen += chunk

    assert driver.wait() == 0
    assert b"\x1b]0;" not in seen
    text = re.sub(r"\x1b\[[\d;?]*\w", "", seen.decode())
    assert re.search(r"a +running +1 +\ds +coder: reading the code .*\[bold red\]", text)
    assert re.search(r"a +running +1 +\ds +\$0.25 +reviewer", text)
    assert "1 of 1 task landed" in text


def test_a_reader_that_goes_away_does_not_stop_the_run(world):
    driver = world.project().start("run", "--plan", world.plan(task("a")))
    driver.stderr.close()
    driver.wait()
    assert world.towpath("status", "--json").json["state"] == "done"
