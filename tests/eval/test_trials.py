import pytest

from support.long import only_long, then_long
from support.model_server import Result
from support.world import costs, eventually

RIGHT, WRONG = "excuse", "blocker"


def outcomes(done):
    return {cell["case"]: cell["outcome"] for cell in done.json["eval"]["cells"]}


def test_a_candidate_wins_on_each_agent_and_only_disputed_cells_are_sampled_again(world, trial):
    agent = {"kind": "command", "command": ["/bin/sh", str(world.scripts / "agent")]}
    world.project(agents={"one": agent, "two": agent})
    refs = world.git("for-each-ref")

    done = world.towpath(*trial(mended=(WRONG, RIGHT), sound=(RIGHT, RIGHT)))

    found = done.json["eval"]
    assert (done.status, found["verdict"], found["fixed"], found["unchanged"]) == (0, "wins", 2, 2), done
    assert [(cell["agent"], len(cell["current"]), len(cell["candidate"])) for cell in found["cells"]] == [
        *[("one", 3, 3), ("two", 3, 3)],
        *[("one", 1, 1), ("two", 1, 1)],
    ]
    assert [turn["agent"] for turn in world.events("TurnStarted")].count("two") == 8
    assert "The candidate wins: 2 fixed, 0 regressed, 2 unchanged." in world.towpath("status").out
    assert (done.json["branch"], world.git("for-each-ref")) == (None, refs)


def test_one_regression_outweighs_any_fix_and_resuming_buys_no_second_chance(world, trial):
    done = world.project().towpath(*trial(mended=(WRONG, RIGHT), garbled=(RIGHT, "perhaps")))

    assert outcomes(done) == {"mended": "fixed", "garbled": "regressed"}
    assert (done.status, done.json["error"]["code"]) == (1, "candidate_not_better")
    assert done.json["eval"]["cells"][1]["candidate"] == ["unreadable"] * 3
    paid = len(world.turns)
    assert (world.resume().json["eval"], len(world.turns)) == (done.json["eval"], paid)


def test_a_fluke_fixes_nothing_and_a_tie_does_not_win(world, trial):
    done = world.project().towpath(*trial(fluke=(WRONG, f"{RIGHT} {WRONG}"), hard=(WRONG, WRONG)))

    assert (done.status, done.json["eval"]["verdict"]) == (1, "ties"), done
    assert [cell["disputed"] for cell in done.json["eval"]["cells"]] == [True, False]


def test_a_crash_is_set_apart_and_resume_tries_only_that_with_the_recorded_prompts(world, trial):
    done = world.project().towpath(*trial(mended=(WRONG, RIGHT), lost=(RIGHT, "crash")))

    assert outcomes(done) == {"mended": "fixed", "lost": "set_apart"}
    assert (done.status, done.json["error"]["code"]) == (1, "eval_incomplete")
    world.script("lost.candidate", RIGHT)
    (world.root / "new.md").unlink()
    paid, done = len(world.turns), world.resume()
    assert (done.status, outcomes(done)["lost"], len(world.turns)) == (0, "unchanged", paid + 1), done


@only_long
def test_it_is_priced_first_by_one_cell_and_then_by_history(world, trial):
    command = trial(costs(0.5), a=(RIGHT, RIGHT), b=(RIGHT, RIGHT), c=(WRONG, RIGHT))
    blind = world.project().towpath(*command, "--dry-run").json["price"]
    assert (blind["least_turns"], blind["most_turns"], blind["unpriced"]) == (6, 18, ["main"])
    assert (blind["least_usd"], world.turns) == (None, [])

    stopped = world.towpath(*command, "--budget", "2")
    assert (stopped.status, stopped.json["error"]["code"], len(world.turns)) == (3, "eval_over_budget", 2)
    done = world.resume(*stopped.json["error"]["fix"].split()[-2:])
    assert (done.status, done.json["spent_usd"]) == (0, 5), done

    price = world.towpath(*command, "--dry-run").json["price"]
    assert (price["least_usd"], price["most_usd"], price["unpriced"]) == (3, 9, [])
    assert (world.towpath(*command, "--budget", "2").status, len(world.turns)) == (3, 10)


def test_a_killed_eval_pays_for_nothing_twice(world, trial):
    driver = world.project().start(*trial(a=(RIGHT, RIGHT), slow=(WRONG, "wait")))
    eventually((world.shared / "slow.candidate.1").exists)
    driver.kill()
    world.finish(driver)
    world.release("go")

    assert (world.resume().status, len(world.turns)) == (0, 8)


def test_bad_input_starts_no_run(world, trial):
    command = trial(a=(RIGHT, RIGHT))
    world.project({"same.md": world.towpath("prompt", "stop_judge", cwd=world.root).out})
    codes = [
        world.towpath(*command, *more).json["error"]["code"]
        for more in (["--against", "same.md"], ["--agent", "other"], ["--cases", "../cases.toml"])
    ]
    assert (codes, list(world.state.glob("*/runs/*"))) == (["bad_prompt", "bad_usage", "bad_cases"], [])


@pytest.mark.parametrize("kind", then_long(["codex"], "claude"))
def test_a_real_program_answers_a_cell(world, trial, install, kind):
    install(kind, lambda _: Result({"verdict": RIGHT, "reason": "Go on."}))

    done = world.project(agents={}).towpath(*trial(a=("", "")))

    assert [(cell["current"], cell["candidate"]) for cell in done.json["eval"]["cells"]] == [([RIGHT],) * 2]
