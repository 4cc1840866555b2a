from itertools import product

import pytest

from towpath.model.errors import BadInput
from towpath.model.plan import Plan, Task
from towpath.project.plans import MAX_TASKS, check_plan, covers, load_plan, overlap, remaining_path

WRITER = '[[task]]\nid = "writer"\ntitle = "Write"\nbrief = "Rows."\n'


def task(name, *needs, **fields):
    return Task(**{"id": name, "title": "Do it", "brief": "Well.", "needs": needs, **fields})


def test_a_plan_file_loads(project):
    plan = load_plan(project({"plan.toml": WRITER + 'files = ["src/**"]'}) / "plan.toml")
    assert plan == Plan((Task("writer", "Write", "Rows.", ("src/**",)),))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "no task"),
        (WRITER + "need = []", "task \"writer\": unknown key 'need'. Did you mean 'needs'?"),
        (WRITER + 'review = "fast"', '"none", "full", "deep"'),
        (WRITER + 'goal = "x"', "'goal' belongs at the top"),
        (WRITER + 'files = "src"', 'task "writer".files: expected a list'),
        (WRITER + '[[task]]\ntitle = "x"', "task number 2: 'id' is missing"),
        (WRITER.replace("[[task]]", "[task]"), "Write [[task]]"),
        (WRITER.replace("task", "tasks"), "Did you mean 'task'?"),
    ],
)
def test_a_faulty_plan_file_is_refused(project, text, expected):
    with pytest.raises(BadInput) as caught:
        load_plan(project({"plan.toml": text}) / "plan.toml")
    assert caught.value.problem.code == "bad_plan"
    assert expected in f"{caught.value} {caught.value.problem.fix}"


@pytest.mark.parametrize(
    ("tasks", "expected"),
    [
        *(
            ([task(name)], "git ref")
            for name in ("", "a/b", "-a", ".a", "a..b", "a.lock", "a.", "a b", "a\n")
        ),
        ([task("a"), task("a")], "duplicate"),
        ([task("a"), task("A")], "only by case"),
        ([task("writer"), task("b", "wirter")], "Did you mean 'writer'?"),
        ([task("a", "a")], "a -> a"),
        ([task("a", "b"), task("b", "c"), task("c", "a")], "a -> b -> c -> a"),
        *(([task("a", **{key: " "})], f"blank {key}") for key in ("title", "brief", "verify")),
        ([task("a", files=("../x",))], "leaves the repository"),
        ([task("a", files=("src\\a.py",))], "backslash"),
        ([task("a", files=("*.{js,ts}",))], "braces"),
        ([task("a", files=("[ab",))], "never closed"),
        ([task("a", files=("",))], "blank"),
        ([task("a")] * (MAX_TASKS + 1), "10,000"),
    ],
)
def test_a_faulty_plan_is_refused(tasks, expected):
    with pytest.raises(BadInput) as caught:
        check_plan(Plan(tuple(tasks)))
    assert expected in f"{caught.value} {caught.value.problem.fix}"


def test_the_longest_chain_is_checked_and_measured():
    tasks = (task("t0"), *(task(f"t{n}", f"t{n - 1}") for n in range(1, MAX_TASKS)))
    check_plan(Plan(tasks))
    assert remaining_path(tasks)["t0"] == MAX_TASKS


def test_the_remaining_path_follows_the_longer_branch():
    tasks = [task("d", "a", "c"), task("a"), task("b", "a"), task("c", "b"), task("e")]
    assert remaining_path(tasks) == {"a": 4, "b": 3, "c": 2, "d": 1, "e": 1}


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("src/a/**", "src/b/**", False),
        ("src/**", "src/a.py", True),
        ("src/*.py", "src/*.js", False),
        ("src/a*.py", "src/*b.py", True),
        ("a.txt", "b.txt", False),
        ("Makefile", "LICENSE", False),
        ("api/", "web/", False),
        ("docs", "*.md", True),
        ("docs.v2", "docs.v2/a.md", True),
        ("./a.py", "a.py", True),
        ("/a.py", "src/**", False),
        ("x/[ab].py", "x/[bc].py", True),
        ("x/[ab].py", "x/[cd].py", False),
        ("", "**", False),
    ],
)
def test_overlap(a, b, expected):
    assert overlap(a.split(), b.split()) is overlap(b.split(), a.split()) is expected


def test_globs_that_cover_one_path_overlap():
    globs = [
        "src",
        "src/*",
        "src/**/a.py",
        "*.py",
        "**/lib/**",
        "/a.py",
        "?.js",
        "*/lib/",
        "[a-c].*",
        "lib/b.js",
    ]
    paths = [f"{folder}{name}" for folder in ("", "src/", "lib/", "src/lib/") for name in ("a.py", "b.js")]
    sharing = [
        (a, b) for a, b in product(globs, globs) if any(covers([a], p) and covers([b], p) for p in paths)
    ]
    assert len(sharing) > 50
    assert [(a, b) for a, b in sharing if not overlap([a], [b])] == []


def test_covers():
    assert covers(["app/[id]/page.tsx"], "app/[id]/page.tsx")
    assert not covers(["src/**", "!src/keep.py"], "src/keep.py")
    assert not covers([], "a.py")
