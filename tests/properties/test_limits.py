"""Each limit of docs/limits.md on a file that people write, and files as terminals and editors save them."""

import json
import re
from pathlib import Path

import pytest

from support.world import task
from towpath.model.errors import BadInput
from towpath.project.config import load_config
from towpath.project.importers import read_goal, read_plan

ROOT = Path(__file__).parents[2]
TASK = '[[task]]\nid = "a"\n'
WHOLE = TASK + 'title = "Add"\nbrief = "Add."\n'
BEYOND = [
    ("a.toml", lambda: "#" * 10_000_001, "10 MB"),
    ("a.toml", lambda: "a." * 1_000_000 + "a = 1", "100 parts"),
    ("a.toml", lambda: f'{TASK}brief = "Add."\ntitle = "{"a" * 1001}"', "1,000 characters"),
    ("a.toml", lambda: f'{TASK}title = "Add"\nbrief = "{"a" * 500_001}"', "500,000 characters"),
    ("a.toml", lambda: f'{WHOLE}verify = "{"a" * 30_001}"', "30,000 characters"),
    ("a.toml", lambda: f'{WHOLE}checks = ["{"a" * 30_001}"]', "30,000 characters"),
    ("a.toml", lambda: f"{WHOLE}files = {json.dumps(['a'] * 1001)}", "1,000 files"),
    ("a.toml", lambda: f'{WHOLE}files = ["{"*a" * 100_000}"]', "1,000 characters"),
    ("a.toml", lambda: f"{WHOLE}needs = {json.dumps(['b'] * 100_001)}", "100,000 dependencies"),
    ("a.md", lambda: "- [ ] " + "a" * 1_000_000, "1,000,000 characters"),
    ("a.md", lambda: "- " * 50 + "[ ] Deep", "49 lists"),
    ("a.md", lambda: ">" * 900_000, "49 lists"),
    ("towpath.toml", lambda: "#" * 1_000_001, "1 MB"),
    ("towpath.toml", lambda: "[commands]\n" + "".join(f'c{n}x = "a"\n' for n in range(9999)), "limit of 100"),
    ("towpath.toml", lambda: f'[commands]\ntest = ["sh", "{"a" * 30_000}"]', "30,000 characters"),
]


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return load_config(tmp_path) if name == "towpath.toml" else read_plan(tmp_path / name)[0]

    return read


@pytest.mark.parametrize(("name", "text", "limit"), BEYOND)
def test_what_is_beyond_a_limit_is_refused_by_naming_it(read, name, text, limit):
    with pytest.raises(BadInput, match=limit) as refused:
        read(name, text())
    assert len(refused.value.problem.message) < 1000 and refused.value.problem.fix
    assert limit.removeprefix("limit of ") in (ROOT / "docs/limits.md").read_text(encoding="utf-8")


def test_what_follows_the_deepest_list_is_still_read(read):
    plan = read("a.md", "- [ ] One\n  " + "- " * 48 + "deep\n- [ ] Two\n")
    assert [each.title for each in plan.tasks] == ["One", "Two"]


def test_an_open_code_block_does_not_swallow_tasks(read):
    with pytest.raises(BadInput, match="line 3 is never closed"):
        read("a.md", "- [ ] One\n\n```\nmake\n\n- [ ] Two\n")
    assert len(read("a.md", "- [ ] One\n\n```\n- [ ] An example\n```").tasks) == 1


@pytest.mark.parametrize("name", ["plan.md", "tasks.md", "todo.md", "prd.json", "tasks.json"])
def test_colour_codes_and_trailing_spaces_change_nothing(read, name):
    text = (ROOT / "tests/importing/samples" / name).read_text(encoding="utf-8")
    assert read(name, re.sub(r"(?m)^.+", "\x1b[1;32m\\g<0>\x1b[0m\x1b[K ", text)) == read(name, text)


def test_a_goal_loses_its_colour_codes(tmp_path):
    (tmp_path / "goal").write_bytes(b"\xef\xbb\xbf\x1b[31mMend\x1b[m caf\xc3\xa9\r\n")
    assert read_goal(str(tmp_path / "goal")) == ("Mend café\n", ())


def test_a_command_that_was_copied_from_a_page_is_refused(read):
    with pytest.raises(BadInput, match="no-break space in its verify"):
        read("a.toml", f'{WHOLE}verify = "make\xa0test"')


def test_accents_work_where_the_locale_is_ascii(world):
    world.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    world.project().script("coder", "touch café.txt")

    done = world.build(task("a", title="Add the café", verify="test -f café.txt"))

    assert done.states == {"a": "landed"}, done
    assert "café.txt" in world.files(done.json["branch"])
    assert "the café" in world.git("log", "-1", "--format=%s", done.json["branch"])
