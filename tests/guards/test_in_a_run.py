from support.keys import token
from support.world import result, task, writes


def test_a_secret_is_sent_back_before_any_check_or_review_and_is_never_repeated(world):
    (world.shared / "key").write_text(token())
    world.project(commands={"test": f"cat {world.shared}/key; test ! -e key.py"})
    world.script("coder.a.1", writes({"key.py": f"\n{token()}"}), result({"summary": f"Used {token()}"}))
    world.script(
        "coder.a.2", writes({"key.py": None, "a.txt": "a"}), result({"summary": f"Dropped {token()}"})
    )
    done = world.build(task("a"))
    assert done.states == {"a": "landed"}, done
    assert world.turns == ["coder.a.1", "coder.a.2", "reviewer.a.2"]
    assert "github-token at key.py:2" in world.prompt("coder.a.2")
    shown = [done, *(world.towpath(*args) for args in (("log", "--json"), ("report",)))]
    receipts = f"refs/towpath/{done.json['run']}/receipts"
    history = world.git("log", "-p", "--text", done.json["branch"], receipts)
    assert "[github-token removed]" in history
    for text in (*map(repr, shown), history, world.prompt("coder.a.2"), world.prompt("reviewer.a.2")):
        assert token() not in text


def test_an_old_key_is_not_the_tasks_but_a_new_one_beside_it_is(world):
    world.project({"old.py": token(1) + "\n", "older.py": token(2) + "\n"}, limits={"attempts": 1})
    world.script("coder.a", "echo more >> old.py")
    world.script("coder.b", f"echo {token(3)} >> older.py")
    done = world.build(task("a"), task("b"))
    assert done.states == {"a": "landed", "b": "blocked"}, done
    assert "secrets guard" in done.tasks["b"]["reason"]


def test_sealed_manifests_and_generated_each_send_it_back(world):
    guards = {
        "sealed": {"paths": ["answers/"]},
        "manifests": {"tools": {"files": ["bin/*"], "list": "TOOLS"}},
        "generated": {"count": "ls bin > index; echo fresh > stale-before"},
    }
    world.project({"bin/unlisted": "", "TOOLS": "", "index": "unlisted\n"}, guards=guards)
    world.script("coder.a.1", writes({"answers/1": "42", "bin/new": "1"}))
    world.script("coder.a.2", writes({"answers": None, "TOOLS": "bin/new\n"}))
    world.script("coder.a.3", "ls bin > index")
    done = world.build(task("a"))
    assert done.states == {"a": "landed"}, done
    assert "paths.1 at answers/1" in world.prompt("coder.a.2")
    assert "add this row to TOOLS: bin/new" in world.prompt("coder.a.2")
    assert "out of date: index\n" in world.prompt("coder.a.3").replace(".\n", "\n")


def test_a_bad_pattern_is_refused_before_any_turn(world):
    done = world.project(guards={"sealed": {"patterns": ["("]}}).build(task("a"))
    assert (done.status, done.json["error"]["code"], world.turns) == (2, "bad_config", [])
