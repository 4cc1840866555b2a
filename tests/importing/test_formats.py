import json
import random
import re
from pathlib import Path

import pytest

from support.spoiling import spoilt_text, spoilt_value
from towpath.model.errors import BadInput
from towpath.project.importers import read_plan
from towpath.project.plans import check_plan

SAMPLES = Path(__file__).parent / "samples"
NAMES = ("tasks.md", "plan.md", "todo.md", "tasks.json", "prd.json")


def needs(plan):
    return [(task.id, " ".join(task.needs)) for task in plan.tasks]


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return read_plan(tmp_path / name)

    return read


def test_spec_kit_runs_phases_in_order_and_stories_side_by_side():
    plan, notes = read_plan(SAMPLES / "tasks.md")
    assert needs(plan) == [
        ("T002", ""),
        ("T003", ""),
        ("T004", "T002 T003"),
        ("T005", "T002 T003"),
        ("T007", "T004 T005"),
        ("T008", "T002 T003"),
        ("T009", "T008 T004"),
        ("T010", "T007 T009"),
    ]
    assert plan.goal.startswith("Café bookings\n")
    assert plan.tasks[4].title == "Book a table in src/book.py"
    assert "It has a name." in plan.tasks[3].brief and "A guest can book." in plan.tasks[3].brief
    assert "8 to build, 2 already done" in notes[0] and "costs" in notes[0]


STORIES = """## Phase 1: User Story 1
- [ ] T001 [P] One
- [ ] T002 [P] Two
- [x] T003 [P] Three
## Phase 2: User Story 2
- [ ] T004 Four
## Dependencies & Execution Order
### User Story Dependencies
- """


@pytest.mark.parametrize(
    ("line", "of_two", "of_four"),
    [
        ("T004 depends on T001, T003", "", "T001"),
        ("T001 blocks T002-T004", "T001", "T001"),
        ("Tests (T001 - T002) before the rest (T004)", "", "T001 T002"),
        ("T001 \N{RIGHTWARDS ARROW} T002 -> T004", "T001", "T002"),
        ("T002 requires T001; T004 after T002", "T001", "T002"),
        ("**User Story 2 (P2)**: Can start after Phase 1 - Depends on US1", "", "T001 T002"),
        ("**User Story 2 (P2)**: Can start after Phase 1 - May integrate with US1", "", ""),
        ("US2 does not depend on US1", "", ""),
        ("T001 and T002 can run in parallel", "", ""),
    ],
)
def test_spec_kits_section_on_dependencies_adds_needs(tmp_path, line, of_two, of_four):
    (tmp_path / "tasks.md").write_text(STORIES + line)
    plan, notes = read_plan(tmp_path / "tasks.md")
    assert needs(plan) == [("T001", ""), ("T002", of_two), ("T004", of_four)]
    assert len(notes) == 1


@pytest.mark.parametrize("line", ["T001, then T004", "T002 depends on T001, T004 depends on T002"])
def test_an_unclear_order_is_named_and_not_guessed(tmp_path, line):
    (tmp_path / "tasks.md").write_text(STORIES + line)
    plan, notes = read_plan(tmp_path / "tasks.md")
    assert needs(plan) == [("T001", ""), ("T002", ""), ("T004", "")]
    assert "no clear order, so they are not followed: 9." in " ".join(notes)


def test_a_checkbox_that_a_tag_hides_is_not_skipped_in_silence(tmp_path):
    (tmp_path / "plan.md").write_text("- [ ] One\n\n<details>\n- [ ] Two\n</details>\n")
    with pytest.raises(BadInput, match="tag on line 3 hides"):
        read_plan(tmp_path / "plan.md")


def test_task_master_keeps_dependencies_and_folds_subtasks_in():
    plan, notes = read_plan(SAMPLES / "tasks.json")
    assert needs(plan) == [("2", ""), ("3", "2"), ("4", "")]
    for words in (
        "Use a form.",
        "Book twice.",
        "Step 2.1 (already done)",
        "Step 2.2: Add the page",
        "One field.",
    ):
        assert words in plan.tasks[0].brief
    assert "5, 6" in notes[1] and "menu" in notes[2]


def test_task_master_tags(tmp_path):
    path = tmp_path / ".taskmaster/tasks/tasks.json"
    path.parent.mkdir(parents=True)
    path.write_bytes((SAMPLES / "tasks.json").read_bytes())
    (tmp_path / ".taskmaster/state.json").write_text('{"currentTag": "menu"}')
    assert read_plan(path)[0].tasks[0].title == "Show the menu"
    assert len(read_plan(Path(f"{path}#master"))[0].tasks) == 3
    with pytest.raises(BadInput, match="no tag 'other', only master, menu"):
        read_plan(Path(f"{path}#other"))


def test_ralph_goes_by_priority_and_adds_no_criteria():
    plan, _ = read_plan(SAMPLES / "prd.json")
    assert needs(plan) == [("US-001", ""), ("US-003", "US-001")]
    assert "- A full room is refused" in plan.tasks[0].brief and not plan.criteria


def test_a_task_heading_takes_all_that_is_under_it():
    plan, _ = read_plan(SAMPLES / "plan.md")
    assert needs(plan) == [("task-2", ""), ("task-3", "task-2")]
    assert "- [x] Add the model" in plan.tasks[0].brief and "Keep it plain." in plan.tasks[0].brief
    assert plan.commands.test == "(test -f README.md) && (true)"
    assert "Guests book on the web." in plan.goal


def test_each_outer_checkbox_is_a_task():
    plan, _ = read_plan(SAMPLES / "todo.md")
    assert needs(plan) == [("task-1", ""), ("task-3", "task-1")]
    assert "Refuse a full room" in plan.tasks[0].brief and "Later" in plan.tasks[1].brief


@pytest.mark.parametrize("first", ["- [ ] T001 Build", "### Task 1: Build\n- [ ] It"])
def test_a_checkbox_that_is_not_built_is_named(read, first):
    plan, notes = read("tasks.md", f"## Phase 1\n{first}\n## Afterwards\n- [ ] Celebrate\n")
    assert len(plan.tasks) == 1 and notes[-1].endswith(f": {4 + first.count(chr(10))}.")


@pytest.mark.parametrize("name", NAMES)
def test_it_reads_the_same_however_it_was_saved(read, name):
    text = (SAMPLES / name).read_text(encoding="utf-8")
    saved = "\ufeff\r\n\r\n" + text.replace("\n", "\r\n").replace("## ", "##\xa0")
    assert read(name, saved) == read(name, text)
    assert needs(read(name.upper(), text)[0]) == needs(read(name, text)[0])


def tasks_json(*tasks):
    return json.dumps({"tasks": [{"title": "Build", **task} for task in tasks]})


FAULTS = [
    ("a.md", "Only prose.", "holds no task"),
    ("a.md", "- [x] Done", "none of its 1 tasks is left"),
    ("a.md", "\n- [-] Unclear", "line 2 is marked [-]"),
    ("a.md", "- [x] T001 One\n- [ ] T001 Two", "duplicate task id, 'T001'"),
    ("a.md", "- [ ] T001 One (depends on T009)", "'T009', an unknown task"),
    ("a.md", "- [ ] T001 One (depends on T002)\n- [ ] T002 Two", "cycle"),
    ("a.json", '{"tasks": [,]}', "line 1 column 12"),
    ("a.json", "[" * 100_000, "not valid JSON"),
    ("a.json", '{"name": "shop"}', "no list of tasks"),
    ("a.json", '{"userStories": [{"id": 1}]}', "`title` - at `$.userStories[0]`"),
    ("a.json", tasks_json({"id": 1, "status": "finished"}), "the status 'finished'"),
    ("a.json", tasks_json({"id": "../x"}), "cannot be part of a git ref"),
    ("a.json", tasks_json({"id": 1, "dependencies": ["2.9"]}, {"id": 2}), "'2.9', an unknown task"),
    ("a.json", tasks_json(*({"id": n} for n in range(10_001))), "10,000 tasks"),
    ("a.md", "- [ ] Build\n" * 30_001, "30,000 lines"),
    (
        "a.md",
        "\n## Phase\n".join("".join(f"- [ ] T{p}{n:03} [P] Do\n" for n in range(400)) for p in "12"),
        "dependencies",
    ),
]


@pytest.mark.parametrize(("name", "text", "cause"), FAULTS, ids=[cause for *_, cause in FAULTS])
def test_a_faulty_file_is_refused_with_its_cause(read, name, text, cause):
    with pytest.raises(BadInput, match=re.escape(cause)) as refused:
        read(name, text)
    assert name in refused.value.problem.message and refused.value.problem.fix


@pytest.mark.parametrize("name", NAMES)
def test_a_spoilt_file_gives_a_valid_plan_or_a_clear_error(read, name):
    chance, text, outcomes = random.Random(name), (SAMPLES / name).read_text(encoding="utf-8"), set()
    for round in range(200):
        by_value = name.endswith(".json") and round % 4
        spoilt = json.dumps(spoilt_value(chance, json.loads(text))) if by_value else spoilt_text(chance, text)
        try:
            plan, _ = read(name, spoilt)
        except BadInput as error:
            assert name in error.problem.message and len(error.problem.message) < 1000 and error.problem.fix
            outcomes.add("refused")
        else:
            check_plan(plan)
            outcomes.add("read")
    assert outcomes == {"read", "refused"}
