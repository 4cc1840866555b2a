from support.long import only_long
from support.night import at_first, code
from support.thinker import think
from support.world import awaits, costs, eventually, result, task

PORT = {"answer": "On 8080.", "citations": [{"path": "app.py", "quote": "PORT = 8080"}]}
ONE = {"path": "app.py", "quote": "PORT = 1"}


def change(phase):
    return PORT | {"change": {"phase": phase, "title": "Use port 9000", "brief": "Set PORT to 9000."}}


def ask(world, *words):
    return world.towpath("ask", *words, "--json")


def weighed(*, act):
    return result({"act": act, "reason": "It fits." if act else "The goal forbids it."})


def spent(world):
    return world.towpath("status", "--json").json["spent_usd"]


def test_an_answer_cites_the_code_and_the_record_changes_nothing_and_threads_only_grow(shop):
    run = shop.build(task("one")).json["run"]
    for words in ([" "], ["x" * 20_001], ["Why?", "--thread", "q7"]):
        assert code(ask(shop, *words)) == (2, "bad_question")
    own = shop.towpath("ask", "Change it?", "--json", env=shop.env | {"TOWPATH_RUN": run})
    assert (own.json["error"]["code"], "adviser.run.1" in shop.turns) == ("own_agent", False)

    cited = [{"path": "run:tasks", "quote": "Build one."}, {"path": "one.txt", "quote": "one"}]
    answer = result({"answer": "It\x1b[2J adds one.", "citations": cited})
    shop.script("adviser", "(echo spoilt > app.py) 2>/dev/null || true", costs(0.25), answer)
    refs = shop.git("for-each-ref")
    done = shop.towpath("ask", "What", "was built?")
    assert done.status == 0, done
    assert '- run:tasks:2: "Build one."\n- one.txt:1: "one"' in done.out and "\x1b" not in done.out
    assert "landed as" in shop.prompt("adviser.run.1")
    status = shop.towpath("status", "--json").json
    assert (status["state"], status["spent_usd"]) == ("done", 0.25)
    assert (shop.git("for-each-ref"), shop.git("status", "--porcelain")) == (refs, "")

    bare, invented = (result({"answer": "On 1.", "citations": each}) for each in ([], [ONE]))
    shop.script("adviser", costs(0.5), at_first(f"{bare}exit", 2), invented)
    unfounded = ask(shop, "Which port?")
    assert code(unfounded) == (1, "no_answer") and "not in app.py" in unfounded.json["error"]["message"]
    assert ("cites nothing" in shop.prompt("adviser.run.1", 3), spent(shop)) == (True, 1.25)

    shop.script("adviser", awaits("answer"), result(PORT))
    asker = shop.start("ask", "Which port?")
    eventually(lambda: shop.turns.count("adviser.run.1") == 4)
    assert code(ask(shop, "Meanwhile?")) == (3, "ask_busy")
    asker.kill()
    asker.communicate()
    shop.release("answer")
    again = ask(shop, "Which port?").json
    assert (again["id"], again["answer"], shop.turns.count("adviser.run.1")) == ("q2", "On 8080.", 4)

    assert ask(shop, "And why?", "--thread", "q1").json["thread"] == "q1"
    prompt = shop.prompt("adviser.run.1", 5)
    assert "q1: What was built?" in prompt and "Which port?" not in prompt
    assert [each["id"] for each in ask(shop).json["exchanges"]] == ["q1", "q2", "q3"]
    assert [each["id"] for each in ask(shop, "--thread", "q3").json["exchanges"]] == ["q1", "q3"]


@only_long
def test_questions_share_the_runs_ceiling_and_a_cancelled_run_takes_no_change(shop):
    shop.script("coder", costs(1))
    shop.script("adviser", result(change("build")))
    shop.build(task("one"), flags=("--budget", "1"))
    refused = ask(shop, "Which port?")
    assert code(refused) == (3, "budget_reached")
    shop.script("coder", "exit 0")
    shop.towpath(*refused.json["error"]["fix"].split()[1:])
    shop.towpath("cancel")
    done = ask(shop, "Which port?")
    assert (done.status, done.json["change"]) == (0, None)


@only_long
def test_a_live_build_lends_only_free_money_and_cannot_end_before_it_weighs_each_change(shop):
    shop.script("coder.one", awaits("code"), "echo one > one.txt")
    shop.script("adviser", awaits("answer"), costs(0.5), result(change("build")))
    shop.script("reviser", at_first(f"{weighed(act=False)}exit"), weighed(act=True))
    driver = shop.start("run", "--plan", shop.plan(task("one")), "--budget", 20, "--json")
    eventually(lambda: shop.turns)
    asker = shop.start("ask", "Should it be 9000?", "--json")
    eventually(lambda: "adviser.run.1" in shop.turns)
    assert shop.towpath("cost", "--json").json["reserved_usd"] == 20
    shop.release("answer")
    assert shop.finish(asker).json["standing"] == "pending"
    ask(shop, "Really?")
    refused = ask(shop, "And a third time?")
    assert code(refused) == (3, "budget_reached") and "reserved $19.00" in refused.json["error"]["message"]
    assert list(shop.towpath("status", "--json").json["pending_changes"]) == ["q1", "q2"]

    shop.release("code")
    done = shop.finish(driver)
    assert (done.status, done.json["pending_changes"], done.json["spent_usd"]) == (0, {}, 1), done
    assert [each["title"] for each in done.json["tasks"]] == ["Add one", "Use port 9000"]
    assert set(done.states.values()) == {"landed"}
    assert [each["standing"] for each in ask(shop).json["exchanges"]] == ["declined", "taken up"]


@only_long
def test_a_plan_that_waits_for_approval_is_made_again(shop):
    first, second = ({"task": [task(name, review="none") for name in names]} for names in ("ab", "x"))
    shop.script("planner", f'if grep -q 9000 "$PROMPT"; then {result(second)} else {result(first)} fi')
    shop.script("adviser", result(change("plan")))
    shop.script("reviser", weighed(act=True))
    assert shop.towpath("run", "Serve", "--lane", "quick").status == 4
    assert "towpath resume" in shop.towpath("ask", "Should it be 9000?").out
    shop.answer("d1a")
    assert shop.resume().status == 4
    shop.answer("d2a")
    assert shop.resume().states == {"x": "landed"}

    ask(shop, "And now?")
    assert len(shop.resume().tasks) == 2
    assert (shop.turns.count("planner.run.1"), shop.turns.count("reviser.run.1")) == (2, 2)


def test_a_gate_that_is_behind_the_run_hears_nothing_new(shop):
    think(shop).script("adviser", result(change("define")))
    shop.script("reviser", weighed(act=True))
    assert shop.towpath("plan", "Book rooms", "--unattended").status == 0
    ask(shop, "Should it be 9000?")
    done = shop.resume()
    assert (done.status, done.json["pending_changes"]) == (0, {}), done
    assert "Set PORT to 9000." in shop.prompt("planner.run.1", 3)
    assert shop.turns.count("definer.run.1") == 1
