import pytest

from support.long import only_long, then_long
from support.loops import CODE, SPEC
from support.seats import DONE, answer, by_turn, calls, team
from support.world import awaits, costs, eventually, result, task, writes

APPROVES = result({"findings": []})
WHO = 'echo "$TOWPATH_SEAT $(git var GIT_AUTHOR_IDENT | cut -d"<" -f1)" >> "$SHARED/who"'


def adds(name, **fields):
    return calls("add_task", task(name, **fields))


def says(to, text, **fields):
    return calls("send_message", {"to": to, "text": text, **fields})


def test_a_manager_hands_out_work_as_it_learns(world):
    world.project()
    world.script("manager", WHO, by_turn(adds("a"), ("test -e a.txt", adds("b")), DONE))
    world.script(
        "coder", WHO, "touch $TOWPATH_TASK.txt", *[calls("request_review", keep="$TOWPATH_TASK")] * 2
    )
    world.script("reviewer", WHO, APPROVES)

    done = team(world)

    assert (done.status, done.states) == (0, {"a": "landed", "b": "landed"}), done
    assert [answer(world, name)["held"] for name in "ab"] == [None, "reviewer-1"]
    assert [each.get("held") for each in world.events("ReviewRequested")] == [None, "reviewer-1"]
    seats = ["manager-1", "coder-1", "reviewer-1"] * 2 + ["manager-1"]
    assert (world.shared / "who").read_text().splitlines() == [f"{seat} Towpath {seat} " for seat in seats]
    held = f"branch {done.json['branch']} at commit {done.tasks['a']['commit']}"
    assert held in world.prompt("manager.run.1", 2)
    assert held in world.prompt("coder.b.1")
    assert world.towpath("verify").status == 0
    assert (world.resume().status, len(world.turns)) == (0, 7)


@only_long
def test_tasks_at_once_get_seats_of_their_own_and_an_idle_seat_holds_no_lane(world):
    world.project()
    world.script("manager", by_turn((adds("a"), adds("b")), DONE))
    world.script("coder.a", 'touch a.txt "$SHARED/a"', awaits("b"))
    world.script("coder.b", 'touch b.txt "$SHARED/b"', awaits("a"))

    done = team(world, "--parallel", "2")

    assert done.status == 0, done
    assert {seat["task"] for seat in done.json["team"]["seats"] if seat["role"] == "coder"} == {"a", "b"}


def test_a_verdict_is_bound_to_the_change_reviewed(world):
    world.project()
    world.script("manager", by_turn((adds("a"), adds("b")), DONE))
    world.script("coder.a", by_turn("echo first > a.txt", "echo second > a.txt"))
    flaw = {"findings": [{"kind": "correctness", "title": "Wrong", "path": "a.txt", "line": 1}]}
    world.script("reviewer.a.1", by_turn((says("coder", "Say second.", task="a"), APPROVES), result(flaw)))
    world.configure(limits={"attempts": 1})

    done = team(world)

    assert (done.status, done.states) == (1, {"a": "blocked", "b": "landed"}), done
    assert ", about task a:\n```\nSay second." in world.prompt("coder.a.1", 2)
    assert "+second" in world.prompt("reviewer.a.1", 2)
    assert "a (blocked)" in world.prompt("manager.run.1", 2)


def test_a_message_waits_for_its_role_and_is_consumed_only_with_a_result(world):
    world.project()
    world.script(
        "manager", by_turn((says("coder", "Use ``` tabs."), adds("a"), adds("b", needs=["a"])), DONE)
    )
    world.script("coder.a", by_turn("exit 1", "touch a.txt"))

    done = team(world)

    assert (done.status, done.json["team"]["waiting"]) == (0, []), done
    prompts = world.prompt("coder.a.1"), world.prompt("coder.a.1", 2), world.prompt("coder.b.1")
    assert ["From manager-1:\n````\nUse ``` tabs.\n````" in prompt for prompt in prompts] == [
        True,
        True,
        False,
    ]


@only_long
def test_a_role_from_the_config_answers_and_builds_on_its_own_agent(world):
    agent = {"kind": "command", "command": ["/bin/sh", str(world.scripts / "agent")]}
    roles = {"writer": {"brief": "Writes the manual.", "agent": "pen"}}
    world.project(agents={"main": agent, "pen": agent}, team={"roles": roles})
    world.script("manager", by_turn(says("writer", "What is missing?"), adds("a", role="writer"), DONE))
    world.script("writer", says("manager", "A manual."))

    done = team(world)

    assert (done.status, done.states) == (0, {"a": "landed"}), done
    assert "writer: Writes the manual." in world.prompt("manager.run.1")
    assert "From writer-1:\n```\nA manual." in world.prompt("manager.run.1", 2)
    assert "You are writer-1" in world.prompt("coder.a.1")
    assert [turn["role"] for turn in world.events("TurnStarted") if turn["agent"] == "pen"] == [
        "writer",
        "coder",
    ]


def test_a_workspace_with_unsaved_work_is_kept_and_a_clean_one_is_fast_forwarded(world):
    world.project()
    discards = """eval "$(grep -o 'git restore [^`]*' "$PROMPT")\""""
    kept = ("test -e notes.txt", "test ! -e a.txt", discards, adds("b"))
    fresh = ("test ! -e notes.txt", "test -e b.txt", "touch late.txt", DONE)
    world.script("manager", by_turn(("touch notes.txt", adds("a")), kept, fresh))

    done = team(world)

    assert done.status == 0, done
    assert ["so it was kept" in world.prompt("manager.run.1", nth) for nth in (1, 2, 3)] == [
        False,
        True,
        False,
    ]
    assert world.files(done.json["branch"]) == {"README.md", "a.txt", "b.txt"}
    ref = f"refs/towpath/{done.json['run']}/seats/manager"
    assert ref in done.err
    assert "late.txt" in world.files(ref)


def test_the_owners_answer_comes_as_a_message_while_tasks_go_on(world):
    world.project()
    world.script("manager", by_turn((calls("ask_owner", {"text": "Which colour?"}), adds("a")), DONE))

    waiting = team(world)
    assert (waiting.status, waiting.states) == (4, {"a": "landed"}), waiting
    world.answer("d1", "--note", "Green")

    assert world.resume().status == 0
    assert "From the owner:\n```\nWhich colour?\nAnswered by human: Green" in world.prompt("manager.run.1", 2)


@pytest.mark.parametrize("script", then_long([DONE], "true"))
def test_an_idle_team_that_has_built_nothing_asks(world, script):
    world.project()
    world.script("manager", by_turn(script, adds("a"), DONE))

    waiting = team(world, "--unattended")
    assert (waiting.status, "The team is idle" in waiting.json["decisions"][0]["question"]) == (4, True), (
        waiting
    )
    world.answer("d1a", "--note", "Add a file.")

    assert world.resume().states == {"a": "landed"}
    assert "Add a file." in world.prompt("manager.run.1", 2)


def test_endless_talk_ends_at_the_limit(world):
    world.project(team={"messages": 3})
    world.script(
        "manager",
        'echo "{\\"to\\": \\"manager\\", \\"text\\": \\"$NTH\\"}" | "$TOWPATH_TOOL" send_message - || true',
    )

    assert (team(world).status, len(world.turns)) == (4, 4)


@only_long
def test_a_failed_seat_stops_the_run_and_its_messages_wait(world):
    world.project()
    world.script("manager", "exit 1")

    failed = team(world)
    assert (failed.json["error"]["code"], len(failed.json["team"]["waiting"])) == ("seat_failed", 1), failed
    world.script("manager", "if [ -e a.txt ]; then", DONE, "else", adds("a"), "fi")

    assert world.resume().json["state"] == "done"


@only_long
def test_the_budget_stops_a_team_and_a_larger_one_goes_on(world):
    world.project()
    world.script("manager", costs(1), by_turn(adds("a"), DONE))

    stopped = team(world, "--budget", "1.5")

    assert (stopped.status, stopped.json["error"]["code"]) == (3, "budget_reached"), stopped
    assert (world.resume("--budget", "5").status, len(world.turns)) == (0, 4)


@only_long
def test_the_owner_writes_to_a_live_team(world):
    world.project()
    world.script("manager", by_turn(adds("a"), 'touch "$SHARED/heard"', DONE))
    world.script("coder", "touch a.txt", awaits("heard"))
    driver = world.start("team", "Build it all", "--json")
    eventually(lambda: "coder.a.1" in world.turns)

    assert world.towpath("message", "boss", "Hurry.", "--json").json["error"]["code"] == "no_role"
    assert world.towpath("message", "manager", "Keep", "it small.").status == 0

    assert world.finish(driver).status == 0
    assert "From the owner:\n```\nKeep it small." in world.prompt("manager.run.1", 2)


@only_long
def test_a_spec_that_nothing_builds_holds_the_team_and_then_ends_it_loudly(world):
    world.project()
    world.script("manager", by_turn(adds("a"), DONE))
    world.script("coder", writes({"docs/specs/export.md": "# Export spec\n\n" + "It will export.\n" * 20}))

    done = team(world)

    assert (done.status, done.json["error"]["code"]) == (1, "unbuilt_work"), done
    assert "docs/specs/export.md" in world.prompt("manager.run.1", 3)


def test_the_stop_judge_sends_back_an_excuse_and_lets_a_blocker_stand(world):
    world.project()
    world.script("manager", by_turn(result({"stop": "It is late."}), result({"stop": "The API is gone."})))
    rulings = (
        {"verdict": "excuse", "reason": "The hour is no reason."},
        {"verdict": "blocker", "reason": "No API."},
    )
    world.script("stop_judge", by_turn(*map(result, rulings)))

    done = team(world)

    assert (done.status, done.json["error"]["code"]) == (1, "team_stopped"), done
    assert "The hour is no reason." in world.prompt("manager.run.1", 2)


def test_the_stop_judge_hears_every_seat(world):
    world.project(team={"roles": {"writer": {"brief": "Writes."}}}, limits={"attempts": 1})
    world.script("manager", by_turn((says("writer", "Read it all."), adds("a")), DONE))
    world.script("coder", "echo $NTH > a.txt", result({"summary": "The rest is for a follow-up."}))
    world.script("writer", by_turn(result({"stop": "It is late."}), result({"stop": "The wiki is gone."})))
    excuse, blocker = (
        result({"verdict": each, "reason": f"Ruled {each}."}) for each in ("excuse", "blocker")
    )
    world.script("stop_judge", f'if grep -q "wiki is gone" "$PROMPT"; then {blocker} else {excuse} fi')

    done = team(world)

    assert (done.status, done.states) == (0, {"a": "landed"}), done
    assert [world.turns.count(turn) for turn in ("coder.a.1", "reviewer.a.1", "writer.run.1")] == [4, 1, 2]
    assert all("Ruled excuse." in world.prompt(turn, 2) for turn in ("coder.a.1", "writer.run.1"))
    told = "".join(path.read_text() for path in world.shared.glob("manager.*/prompt"))
    assert (told.count("The writer met a real blocker"), told.count("task a keeps putting work off")) == (
        1,
        1,
    )


def test_a_spec_that_the_manager_keeps_to_itself_holds_the_team_until_a_task_builds_it(world):
    world.project()
    drafts = writes({"export-spec.md": SPEC, "notes.md": "Hello.\n"}), adds("a")
    world.script("manager", by_turn(drafts, DONE, adds("b", brief="Build export-spec.md."), DONE))
    world.script("coder.b", writes({"b.py": CODE}))

    done = team(world)

    assert (done.status, done.states, done.json["unbuilt"]) == (0, {"a": "landed", "b": "landed"}, []), done
    assert [[each["path"] for each in held["drafts"]] for held in world.events("RunHeld")] == [
        ["export-spec.md"]
    ]


@pytest.mark.parametrize(
    "roles", [{"reviewer": {"brief": "x"}}, {"a/b": {"brief": "x"}}, {"x": {"brief": "x", "agent": "y"}}]
)
def test_a_bad_role_is_refused_before_there_is_a_run(world, roles):
    done = team(world.project(team={"roles": roles}))

    assert (done.status, done.json["error"]["code"], "run" in done.json) == (2, "bad_config", False), done


@only_long
def test_the_outcome_of_an_outside_action_comes_as_a_message(world):
    world.project(
        actions={"ping": {"description": "Ping.", "command": ["touch", str(world.root / "pinged")]}}
    )
    world.script("manager", by_turn(calls("request_action", {"action": "ping"}), adds("a"), DONE))

    assert team(world).status == 4
    world.answer("d1a")
    done = world.resume()

    assert (done.status, (world.root / "pinged").exists()) == (0, True), done
    assert "The action ping (a1): " in world.prompt("manager.run.1", 2)
