import pytest

from support.thinker import think
from support.world import awaits, costs, eventually, result, task

PORT = {"answer": "On 8080.", "citations": [{"path": "app.py", "quote": "PORT = 8080"}]}


def change(phase):
    return PORT | {"change": {"phase": phase, "title": "Use port 9000", "brief": "Set PORT to 9000."}}


def ask(world, *words):
    return world.towpath("ask", *words, "--json")


def weighs(world, act):
    world.script("reviser", result({"act": act, "reason": "It fits." if act else "The goal forbids it."}))


@pytest.fixture
def built(shop):
    assert shop.build(task("one")).status == 0
    shop.script("adviser", result(PORT))
    return shop


def test_an_answer_cites_the_code_and_the_record_and_changes_nothing(built):
    cited = [{"path": "run:tasks", "quote": "Build one."}, {"path": "one.txt", "quote": "one"}]
    answer = result({"answer": "It\x1b[2J adds one.", "citations": cited})
    built.script("adviser", "(echo spoilt > app.py) 2>/dev/null || true", costs(0.25), answer)
    refs = built.git("for-each-ref")
    done = built.towpath("ask", "What", "was built?")
    assert done.status == 0, done
    assert '- run:tasks:2: "Build one."\n- one.txt:1: "one"' in done.out and "\x1b" not in done.out
    assert "landed as" in built.prompt("adviser.run.1")
    status = built.towpath("status", "--json").json
    assert (status["state"], status["spent_usd"]) == ("done", 0.25)
    assert (built.git("for-each-ref"), built.git("status", "--porcelain")) == (refs, "")


def test_threads_only_grow(built):
    ask(built, "Which port?")
    ask(built, "Something else?")
    assert ask(built, "And why?", "--thread", "q1").json["thread"] == "q1"
    prompt = built.prompt("adviser.run.1", 3)
    assert "q1: Which port?" in prompt and "Something else?" not in prompt
    assert [each["id"] for each in ask(built).json["exchanges"]] == ["q1", "q2", "q3"]
    assert [each["id"] for each in ask(built, "--thread", "q3").json["exchanges"]] == ["q1", "q3"]


def test_a_bad_question_costs_nothing(built):
    for words in ([" "], ["x" * 20_001], ["Why?", "--thread", "q7"]):
        done = ask(built, *words)
        assert (done.status, done.json["error"]["code"]) == (2, "bad_question")
    assert "adviser.run.1" not in built.turns


@pytest.mark.parametrize(
    ("citations", "fault"),
    [([], "cites nothing"), ([{"path": "app.py", "quote": "PORT = 1"}], "not in app.py")],
)
def test_an_unfounded_answer_is_refused_and_still_paid_for(built, citations, fault):
    built.script("adviser", costs(0.5), result({"answer": "On 1.", "citations": citations}))
    done = ask(built, "Which port?")
    assert (done.status, done.json["error"]["code"]) == (1, "no_answer")
    assert fault in built.prompt("adviser.run.1", 2)
    assert built.towpath("status", "--json").json["spent_usd"] == 1
    built.script("adviser", result(PORT))
    assert ask(built, "Which port?").json["id"] == "q1"


def test_questions_share_the_runs_ceiling(shop):
    shop.build(task("one"), flags=("--budget", "1"))
    shop.script("adviser", costs(1), result(PORT))
    assert ask(shop, "Which port?").status == 0
    refused = ask(shop, "Sure?")
    assert (refused.status, refused.json["error"]["code"]) == (3, "budget_reached")
    shop.towpath(*refused.json["error"]["fix"].split()[1:])
    assert ask(shop, "Sure?").status == 0


def test_an_answer_outlives_its_asker(built):
    built.script("adviser", awaits("answer"), result(PORT))
    asker = built.start("ask", "Which port?")
    eventually(lambda: "adviser.run.1" in built.turns)
    assert ask(built, "Meanwhile?").json["error"]["code"] == "ask_busy"
    asker.kill()
    asker.communicate()
    built.release("answer")
    assert ask(built, "Which port?").json["answer"] == "On 8080."
    assert built.turns.count("adviser.run.1") == 1


@pytest.mark.parametrize("act", [True, False])
def test_a_live_build_cannot_end_before_it_weighs_a_change(shop, act):
    shop.script("coder.one", awaits("code"), "echo one > one.txt")
    shop.script("adviser", result(change("build")))
    weighs(shop, act)
    driver = shop.start("run", "--plan", shop.plan(task("one")), "--json")
    eventually(lambda: shop.turns)
    assert ask(shop, "Should it be 9000?").json["standing"] == "pending"
    assert list(shop.towpath("status", "--json").json["pending_changes"]) == ["q1"]
    shop.release("code")
    done = shop.finish(driver)
    assert (done.status, done.json["pending_changes"]) == (0, {}), done
    assert [each["title"] for each in done.json["tasks"]] == ["Add one", *["Use port 9000"] * act]
    assert set(done.states.values()) == {"landed"}
    assert ask(shop).json["exchanges"][0]["standing"] == ("taken up" if act else "declined")


def test_a_plan_that_waits_for_approval_is_made_again(shop):
    first, second = ({"task": [task(name) for name in names]} for names in ("abc", "xyz"))
    shop.script("planner", f'if grep -q 9000 "$PROMPT"; then {result(second)} else {result(first)} fi')
    shop.script("adviser", result(change("plan")))
    weighs(shop, True)
    assert shop.towpath("run", "Serve", "--lane", "quick").status == 4
    assert "towpath resume" in shop.towpath("ask", "Should it be 9000?").out
    shop.answer("d1a")
    assert shop.resume().status == 4
    shop.answer("d2a")
    assert shop.resume().states == dict.fromkeys("xyz", "landed")

    ask(shop, "And now?")
    assert len(shop.resume().tasks) == 4
    assert (shop.turns.count("planner.run.1"), shop.turns.count("reviser.run.1")) == (2, 2)


def test_a_gate_that_is_behind_the_run_hears_nothing_new(shop):
    think(shop).script("adviser", result(change("define")))
    weighs(shop, True)
    assert shop.towpath("plan", "Book rooms", "--unattended").status == 0
    ask(shop, "Should it be 9000?")
    done = shop.resume()
    assert (done.status, done.json["pending_changes"]) == (0, {}), done
    assert "Set PORT to 9000." in shop.prompt("planner.run.1", 3)
    assert shop.turns.count("definer.run.1") == 1


def test_a_cancelled_run_answers_and_takes_no_change(shop):
    shop.script("coder", "exit 0")
    shop.build(task("one"))
    shop.towpath("cancel")
    shop.script("adviser", result(change("build")))
    done = ask(shop, "Which port?")
    assert (done.status, done.json["change"]) == (0, None)


def test_a_runs_own_agent_cannot_ask(built):
    env = built.env | {"TOWPATH_RUN": built.towpath("status", "--json").json["run"]}
    assert built.towpath("ask", "Change it?", "--json", env=env).json["error"]["code"] == "own_agent"
