import json
import re
import shutil
import subprocess
from pathlib import Path

from support import thinker
from support.long import only_long
from support.world import awaits, eventually, task

DOCS = Path(__file__).parents[2] / "docs"
APPROVAL = "## No findings\n"


def code(done):
    return done.status, done.json["error"]["code"]


def test_a_goal_becomes_a_branch_through_next_and_submit_and_the_checks_stay_ours(host):
    world, turns = host.world, []
    assert code(world.towpath("run", "Greet", "--json")) == (4, "host_turn")

    def answer(turn):
        turns.append((turn["role"], turn["attempt"]))
        if turn["role"] == "planner":
            greet = task("greet", verify="grep -q hello greet.txt")
            return host.submit(turn, thinker.opening("quick", task=[greet]))
        if turn["role"] == "coder":
            return host.code(turn, "hello\n" if turn["attempt"] > 1 else "It passes, honestly.\n")
        Path(turn["workspace"], "meddling.txt").write_text("by the reviewer")
        return host.submit(turn, APPROVAL)

    done = host.carry(answer)
    assert (done.status, done.json["next"], done.states) == (0, "done", {"greet": "landed"}), done
    assert [each for each in turns if each[0] != "reviewer"] == [("planner", 1), ("coder", 1), ("coder", 2)]
    assert world.git("show", f"{done.json['branch']}:greet.txt").strip() == "hello"
    assert world.files(done.json["branch"]) == {"README.md", "greet.txt"}
    assert done.json["unpriced_turns"] == len(turns)


def test_a_whole_plan_review_goes_through_next_and_submit(host):
    world, heard = host.world, []
    begun = world.towpath("plan", "review", world.plan(task("store"), task("api")), "--json")
    assert code(begun) == (4, "host_turn")
    finding = (
        "## Finding: Guard the index\nseverity: High\nplace: store\naction: add\ntarget: index guard\n"
        "resolution: Guard the index.\n"
    )

    def answer(turn):
        heard.append((turn["role"], lens := re.findall(r"# Your lens: (\w+)", turn["prompt"])[-1]))
        if heard[-1] == ("second_voice", "engineering"):
            return host.submit(turn, None, "--outcome", "unavailable", "--note", "No second model.")
        return host.submit(turn, finding if lens == "product" else {"findings": []})

    waiting = host.carry(answer)
    assert (waiting.status, waiting.json["next"]) == (4, "decision"), waiting
    assert len(heard) == len(set(heard)) == 6
    review = waiting.json["plan_review"]
    assert list(review["lenses"].values()) == ["complete", "skipped", "complete", "degraded"]
    assert [each["outcome"] for each in review["findings"]] == ["obligation"]
    assert world.answer("all").status == 0
    done = host.next()
    assert (done.status, done.json["next"]) == (0, "done"), done
    assert world.towpath("verify").status == 0


def test_a_turn_is_handed_out_once_and_settled_once(host):
    world = host.world
    host.begin("a", "b")
    rivals = [world.start("next", "--json") for _ in range(3)]
    turns = [turn for rival in rivals if (turn := world.finish(rival).json["turn"])]
    a, b = sorted(turns, key=lambda turn: turn["task"])
    assert (a["task"], b["task"]) == ("a", "b")

    Path(a["workspace"], "a.txt").write_text("half done")
    idle = host.next().json
    assert (idle["next"], idle["turn"], sorted(idle["out"])) == ("submit", None, sorted([a["id"], b["id"]]))
    assert host.next("--again", a["id"]).json["turn"] == a
    assert Path(a["workspace"], "a.txt").read_text() == "half done"

    assert world.towpath("skip", "b").status == 0
    assert code(host.submit(b)) == (3, "turn_over")
    assert host.submit(a, {"summary": "First."}).json["repeated"] is False
    assert host.submit(a, None, "--outcome", "failed").json["repeated"] is True
    review = host.take()
    assert review["role"] == "reviewer" and review["read_only"] and "half done" in review["prompt"]
    assert host.submit(a, {"summary": "Third."}).json["repeated"] is True
    assert code(host.next("--again", a["id"])) == (3, "turn_over")
    ended = [each["report"].get("result") for each in world.events("TurnEnded")]
    assert list(filter(None, ended)) == [{"summary": "First."}]

    assert world.towpath("cancel").status == 0
    assert code(host.submit(review, APPROVAL)) == (3, "turn_over")
    assert not list(world.state.glob("*/runs/*/jobs/*"))


@only_long
def test_a_bad_answer_leaves_the_turn_open_and_giving_up_is_no_approval(host):
    world = host.world
    host.begin("a")
    coder = host.take()
    (inside := Path(coder["workspace"], "result.json")).write_text("{}")
    assert code(host.submit(coder, None, "--result", inside)) == (2, "bad_result")
    inside.unlink()
    assert code(host.submit({"id": coder["id"] + "0"})) == (2, "no_turn")
    own = world.env | {"TOWPATH_RUN": coder["id"].partition(".")[0]}
    assert code(world.towpath("submit", coder["id"], "--json", env=own)) == (3, "own_agent")
    host.code(coder)
    world.configure(agents={"me": {"kind": "host"}}, notices={"command": ["no-such-notifier"]})
    assert code(host.next()) == (3, "detach_failed")
    world.configure(agents={"me": {"kind": "host"}})

    review = host.take()
    assert code(host.submit(review)) == code(host.submit(review, "Looks fine.")) == (2, "bad_result")
    assert host.submit(review, {"findings": "none"}).status == 0
    corrected = host.take()
    assert "Your last result was refused" in corrected["prompt"]
    host.submit(corrected, None, "--outcome", "failed", "--note", "Out of time.")
    done = host.next()
    assert (done.status, done.json["next"], done.states) == (1, "failed", {"a": "blocked"}), done
    assert "Out of time." in done.tasks["a"]["reason"]


def test_a_host_shares_a_run_with_another_agent_and_outlives_its_driver(host):
    world = host.world
    other = {"kind": "command", "command": ["/bin/sh", str(world.scripts / "agent")]}
    world.configure(agents={"me": {"kind": "host"}, "other": other}, roles={"reviewer": "other"})
    world.script("reviewer", awaits("go"), """echo '{"findings": []}' > "$TOWPATH_RESULT" """)
    driver = world.start("run", "--plan", world.plan(task("a")), "--wait")
    eventually(lambda: list(world.state.glob("*/runs/*/jobs/*/offer.json")))
    turn = host.take()
    tools = subprocess.run([turn["env"]["TOWPATH_TOOL"]], capture_output=True, check=True).stdout
    assert "run_check" in [tool["name"] for tool in json.loads(tools)["tools"]]
    driver.terminate()
    assert world.finish(driver).status == 130

    assert host.code(turn).status == 0
    assert host.next("--timeout", 0).json["next"] == "again"
    world.release("go")
    assert host.next().states == {"a": "landed"}
    assert world.turns == ["reviewer.a.1"]


@only_long
def test_a_tool_call_is_kept_for_the_next_driver_and_a_deleted_workspace_is_made_again(host):
    assert code(host.world.towpath("team", "Greet", "--json")) == (4, "host_turn")
    assert code(host.world.towpath("ask", "Why?", "--json")) == (3, "host_is_adviser")
    manager = host.take()
    call = [manager["env"]["TOWPATH_TOOL"], "add_task", json.dumps(task("a"))]
    assert "error" not in json.loads(subprocess.check_output(call))
    coder = host.take()
    assert (coder["role"], coder["task"]) == ("coder", "a")

    shutil.rmtree(Path(coder["workspace"]).parent)
    again = host.next().json["turn"] or host.take()  # The driver may leave during the pause before a retry.
    assert again["id"] != coder["id"] and Path(again["workspace"], "README.md").exists()
    assert code(host.submit(coder)) == (3, "turn_over")


def test_the_page_for_hosts_is_short():
    assert len((DOCS / "host.md").read_text().splitlines()) <= 200
