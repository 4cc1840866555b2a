import os
import pty
import subprocess

from support.long import only_long
from support.world import awaits, costs, eventually, result, task

QUESTION = {"text": "Which format?", "options": {"a": "CSV", "b": "TSV"}, "recommended": "b"}
ASKS_ONCE = 'mkdir "$SHARED/asked" 2>/dev/null || { touch a.txt; exit; }\n' + result({"question": QUESTION})


def obey(world, notice):
    """Paste its command into a terminal."""
    ours, theirs = pty.openpty()
    with os.fdopen(ours), os.fdopen(theirs) as terminal:
        options = {"cwd": notice["repository"], "env": world.env, "stdin": terminal, "capture_output": True}
        done = subprocess.run(notice["command"], shell=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done
    return world.towpath("status", "--json").json


def drained(world):
    """No notifier is still at work."""
    eventually(lambda: all((job / "status").exists() for job in world.state.glob("*/runs/*/notices/*")))


@only_long
def test_the_commands_of_its_notices_take_a_run_from_a_question_to_its_end(world, inbox):
    world.project(notices={"command": inbox.command}).script("coder.a", ASKS_ONCE)
    waiting = world.build(task("a"))

    needed = inbox.latest("needed")
    assert (waiting.status, needed["version"], needed["run"]) == (4, 1, waiting.json["run"])
    assert needed["decision"]["options"] == QUESTION["options"]
    assert obey(world, needed)["decisions"][0]["answer"] == "b"
    assert obey(world, inbox.latest("settled"))["state"] == "done"
    obey(world, inbox.latest("ended"))
    world.resume()
    drained(world)
    assert inbox.kinds == ["needed", "settled", "ended"]
    assert [event.get("error") for event in world.events("NoticeSent")] == [None] * 3


def test_an_answer_given_for_the_owner_can_be_reversed_from_its_notice(world, inbox, age):
    world.project(notices={"command": inbox.command}).script("coder.a", ASKS_ONCE)
    world.build(task("a"), flags=["--unattended"])
    answered = inbox.latest("answered")
    assert answered["decision"]["answered_by"] == "agent-default"
    assert "needed" not in inbox.kinds
    age(86_400)

    assert obey(world, answered)["decisions"][0]["answer"] is None
    assert inbox.latest("needed")["decision"]["id"] == "d1"


def test_the_budget_notice_comes_once_for_a_ceiling_and_raises_it(world, inbox):
    world.project(notices={"command": inbox.command}).script("coder", costs(1), 'touch "$TOWPATH_TASK.txt"')
    assert world.build(task("a"), task("b", needs=["a"]), flags=["--budget", 1.5]).status == 3
    assert world.resume().status == 3

    assert obey(world, inbox.latest("budget"))["state"] == "done"
    inbox.latest("ended")
    assert inbox.kinds == ["budget", "ended"]


def test_the_notice_of_a_failed_run_retries_what_was_blocked(world, inbox):
    world.project(notices={"command": inbox.command}, limits={"attempts": 1}).script("coder.a", "true")
    assert world.build(task("a"), task("b", needs=["a"])).status == 1
    world.script("coder.a", "touch a.txt")

    assert obey(world, inbox.latest("ended"))["state"] == "done"


def test_a_refused_login_is_told(world, inbox):
    world.project(notices={"command": inbox.command})
    world.script("coder.a", '''echo '{"kind": "login"}' > "$TOWPATH_FAILURE"''')
    assert world.build(task("a")).status == 3
    world.script("coder.a", "touch a.txt")

    assert "login_refused" in inbox.latest("halted")["body"]
    assert obey(world, inbox.latest("halted"))["state"] == "done"


def test_a_cancel_with_no_driver_up_is_told(world, inbox):
    world.project(notices={"command": inbox.command}).script("coder.a", ASKS_ONCE)
    world.build(task("a"))
    world.towpath("cancel")

    assert "cancelled" in inbox.latest("ended")["title"]
    assert inbox.latest("settled")["command"] is None


def test_a_notice_goes_out_while_other_work_goes_on_and_once_across_a_kill(world, inbox):
    slow = f"{inbox.command}; until [ -e {world.shared}/go ]; do sleep 0.02; done"
    world.project(notices={"command": slow}).script("coder.a", ASKS_ONCE)
    world.script("coder.b", awaits("b"), "touch b.txt")
    driver = world.start("run", "--plan", world.plan(task("a"), task("b")))
    inbox.latest("needed")
    driver.kill()
    driver.communicate()
    world.release("b")

    assert world.resume().status == 4, "a notifier that is still at work held the run"
    assert world.events("NoticeSent") == []
    world.release("go")
    drained(world)
    world.resume()
    assert inbox.kinds == ["needed"]
    assert len(world.events("NoticeSent")) == 1


@only_long
def test_reminders_come_at_growing_intervals_at_resume_and_under_wait(world, inbox, age):
    world.project(notices={"command": inbox.command}).script("coder.a", ASKS_ONCE)
    world.build(task("a"))
    for minutes, reminders in ((25, 0), (10, 1), (50, 1), (300, 2)):
        age(minutes * 60)
        world.resume()
        drained(world)
        assert inbox.kinds == ["needed", *["reminder"] * reminders]

    age(65 * 60 - (inbox.notices[-1]["at"] - inbox.notices[0]["at"]) - 6)
    driver = world.start("resume", "--wait")
    obey(world, inbox.latest("reminder", 3))
    assert world.finish(driver).status == 0
    inbox.latest("settled")


def test_the_hook_runs_unconfined_in_the_checkout_and_the_next_run_tells_of_its_failure(world):
    hook = 'echo "$HOME" > told; echo "cannot reach https://chat.invalid/SECRET" >&2; exit 7'
    assert world.project(notices={"command": hook}).build(task("a")).status == 0
    drained(world)
    assert (world.repo / "told").read_text().strip() == str(world.home)
    first = world.towpath("status", "--json").json["run"]

    assert f"of run {first} failed: exit 7. cannot reach https://***" in world.build(task("b")).err
    assert "failed: exit 7" in world.towpath("log", first).out
