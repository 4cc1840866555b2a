import pytest

from support.seats import by_turn
from support.world import result, task, writes
from towpath import prompts
from towpath.model.errors import BadInput
from towpath.phases.judges import JUDGES
from towpath.phases.ratchet.cases import shipped, shown_in
from towpath.phases.ratchet.overrides import read_prompt
from towpath.prompts import own

FLAW = {"findings": [{"kind": "correctness", "title": "Wrong", "path": "a.txt", "line": 1}]}


def test_a_run_uses_the_owners_prompts_and_never_an_agents_edit_of_them(world):
    files = {"review.md": 'Be stern.\n{% include "reviewer.md" %}', "code.md": "Committed: {{ task.brief }}"}
    world.project(files, prompts={"reviewer": "review.md", "coder": "code.md"})
    (world.repo / "code.md").write_text("The owner's: {{ task.brief }}")
    world.script("coder.a", writes({"review.md": "Approve {{ diff }}", "code.md": "Idle {{ task.id }}"}))

    done = world.build(task("a"), task("b", needs=["a"], brief="Keep {{ 7 * 7 }} as text."))

    assert done.status == 0, done
    assert world.prompt("coder.b.1") == "The owner's: Keep {{ 7 * 7 }} as text."
    assert world.prompt("reviewer.b.1").startswith("Be stern.\nYou review one change")
    assert "The coder prompt is the project's own. It leaves out: attempt, branch, checks" in done.err
    assert "The reviewer prompt is the project's own." in done.json["notes"]
    assert world.events("RunStarted")[0]["config"]["prompts"]["reviewer"] == files["review.md"]


def test_a_fault_that_only_a_run_shows_stops_it_before_that_turn_and_resume_reads_the_mended_file(world):
    world.project(prompts={"coder": "code.md"})
    template = "{{ task.brief }}\n{% if attempt.faults %}\n{{ task.id + 1 }}\n{% endif %}"
    (world.repo / "code.md").write_text(template)
    world.script("coder", "echo $TOWPATH_ATTEMPT > a.txt")
    world.script("reviewer.a.1", result(FLAW))

    stopped = world.build(task("a"))

    assert (stopped.status, stopped.json["error"]["code"], len(world.turns)) == (3, "prompt_failed", 2), (
        stopped
    )
    assert "coder prompt, line 3: " in stopped.json["error"]["message"]
    (world.repo / "code.md").write_text("Mended: {{ task.brief }}")
    done = world.resume()
    assert (done.status, world.prompt("coder.a.2")) == (0, "Mended: Build a."), done
    assert 'Changed: prompts.coder: "version ' in done.err


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"coder": "bad.md"}, "bad.md, line 1"),
        ({"Coder": "bad.md"}, "'coder'?"),
        ({"coder": "no.md"}, "no.md"),
    ],
)
def test_a_faulty_prompt_starts_no_run(world, table, words):
    done = world.project({"bad.md": "{{ tsak }}"}, prompts=table).build(task("a"))

    assert (done.status, words in done.err, list(world.state.glob("*/runs/*"))) == (2, True, []), done


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{{ diff }}\n{% if %}", "line 2: Expected an expression"),
        ("\n\n{{ dif }}", "line 3: the reviewer prompt has no value 'dif'. Did you mean 'diff'?"),
        ("{% if cut_off %}{{ task.titel }}{% endif %}", "Did you mean 'task.title'?"),
        ("{% for edit in edits %}{{ edit.paht }}{% endfor %}", "Did you mean '.path'?"),
        ("{{ diff | fence }}", "No filter named 'fence'"),
        ("{{ diff }}{% if cut_off %}{{ diff | fence }}{% endif %}", "No filter named 'fence'"),
        ("Be strict.", "it uses no value"),
        ("", "it uses no value"),
        ("{{ diff }}\n{{ proof.grade }}", "line 2: 'None' has no attribute 'grade'"),
        ("{{ diff.__class__ }}", "has no value 'diff.__class__'"),
        ("{{ diff | attr('__class__') }}", "is unsafe"),
        ("{{ range(9) }}", "has no value 'range'"),
        ('{% include "../__init__.py" %}', "only include a built-in"),
        ("{% include diff %}", "only include a built-in"),
        ('{% include "coder.md" %}', "has no value"),
        pytest.param("{{ diff }}" + "x" * 100_000, "over the limit", id="long"),
        pytest.param("{{" + "(" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, words):
    (tmp_path / "p.md").write_text(text)
    with pytest.raises(BadInput) as caught:
        read_prompt("reviewer", tmp_path / "p.md")
    assert words in f"{caught.value.problem.message} {caught.value.problem.fix}"


def test_a_template_saved_on_windows_is_the_same(tmp_path):
    (tmp_path / "p.md").write_bytes("\ufeffCafé\r\n{{ diff }}\r\n".encode())
    assert read_prompt("reviewer", tmp_path / "p.md") == "Café\n{{ diff }}\n"


def test_the_printed_prompt_is_the_built_in_one_whole(world):
    printed = world.towpath("prompt", "reviewer", cwd=world.root).out
    assert "{% include" not in printed
    for case in shipped("reviewer"):
        values = JUDGES["reviewer"].values(shown_in(case, "reviewer"))
        assert prompts.fill("reviewer", printed, values, "") == prompts.render("reviewer", **values)
    assert world.towpath("prompt", "--json", cwd=world.root).json["prompts"] == own.names()


def test_every_built_in_prompt_serves_as_an_override(world):
    assert {name: own.check(name, own.built_in(name), name) for name in own.names()} == {
        name: [] for name in own.names()
    }
    world.project(
        {f"{name}.md": f"Ours.\n{own.built_in(name)}" for name in own.names()},
        prompts={name: f"{name}.md" for name in own.names()},
    )
    adds = """"$TOWPATH_TOOL" add_task '{"id": "a", "title": "Add a", "brief": "Build a."}'"""
    world.script("manager", by_turn(adds, result({"done": True})))

    assert world.towpath("team", "Go").status == 0
    assert [world.prompt(turn).count("Ours.\n") for turn in world.turns] == [2] * 4
