from support.world import awaits, eventually, result, task, writes

BUG = {"kind": "correctness", "title": "Off by one", "path": "a.txt", "line": 1}


def test_each_task_is_one_checked_and_reviewed_commit(world):
    world.project()
    world.git("config", "user.name", "The Owner")
    world.git("config", "user.email", "owner@example.invalid")
    world.script("coder.b", "test -f a.txt", "git var GIT_AUTHOR_IDENT > b.txt")

    done = world.build(task("a"), task("b", needs=["a"]))

    assert (done.status, done.json["state"], done.json["version"]) == (0, "done", 1), done
    branch = done.json["branch"]
    assert done.json["run"] in branch
    assert world.turns == ["coder.a.1", "reviewer.a.1", "coder.b.1", "reviewer.b.1"]
    assert world.files(branch) == {"README.md", "a.txt", "b.txt"}
    assert "<coder@towpath.invalid>" in world.git("show", f"{branch}:b.txt")
    assert world.git("log", "--format=%an|%s|%(trailers:separator=|)", f"main..{branch}").splitlines() == [
        "The Owner|Add b|Towpath-Task: b|Towpath-Agent: main",
        "The Owner|Add a|Towpath-Task: a|Towpath-Agent: main",
    ]
    assert world.git("status", "--porcelain", "--branch") == "## main"


def test_the_prompt_states_branch_commit_brief_checks_and_what_failed(world):
    world.project(commands={"test": "! grep -s wrong a.txt || { echo 'Error: a is wrong'; exit 1; }"})
    world.script("coder.a.1", "echo wrong > a.txt")
    world.script("coder.a.2", "grep wrong a.txt", "echo right > a.txt")

    done = world.build(task("a"))

    assert done.tasks["a"]["attempts"] == 2, done
    assert world.turns == ["coder.a.1", "coder.a.2", "reviewer.a.2"]
    for expected in (done.json["branch"], world.git("rev-parse", "main"), "Build a.", "grep -s wrong"):
        assert expected in world.prompt("coder.a.1")
    assert "test exited with 1 (Error: a is wrong)" in world.prompt("coder.a.2")


def test_a_blocked_task_blocks_only_its_dependants_and_keeps_its_work(world):
    world.project(limits={"attempts": 2})
    world.script("reviewer.a", result({"findings": [BUG]}))

    done = world.build(task("a"), task("b", needs=["a"]), task("c", needs=["b"]), task("d"))

    assert (done.status, done.json["state"]) == (1, "failed"), done
    assert done.states == {"a": "blocked", "b": "blocked", "c": "blocked", "d": "landed"}
    assert "Off by one" in done.tasks["a"]["reason"]
    assert done.tasks["c"]["reason"] == "needs b, which is blocked"
    assert world.git("show", f"{done.tasks['a']['work']}:a.txt") == "a\na"
    assert world.files(done.json["branch"]) == {"README.md", "d.txt"}
    summary = world.towpath("status")
    assert summary.status == 0
    assert "1 of 4 tasks landed, 3 blocked" in summary.out
    assert done.tasks["a"]["work"] in summary.out


def test_there_are_no_waves(world):
    world.project()
    world.script("coder.slow", awaits("go"), "touch slow.txt")
    driver = world.start("run", "--plan", world.plan(task("slow"), task("a"), task("b", needs=["a"])))

    eventually(lambda: "reviewer.b.1" in world.turns)
    world.release("go")

    assert world.finish(driver).status == 0


def test_the_longest_remaining_path_goes_first(world):
    world.project()
    world.build(task("short"), task("long"), task("tail", needs=["long"]), flags=["--parallel", 1])
    assert world.turns[0] == "coder.long.1"


def test_tasks_whose_files_overlap_do_not_run_together(world):
    world.project()
    world.script("coder", "mkdir -p src", 'echo "$TOWPATH_TASK" >> src/all.txt')

    done = world.build(task("a", files=["src/**"]), task("b", files=["src/all.txt"]))

    assert world.turns == ["coder.a.1", "reviewer.a.1", "coder.b.1", "reviewer.b.1"]
    assert world.git("show", f"{done.json['branch']}:src/all.txt") == "a\nb"


def test_a_conflict_goes_back_to_the_coder_and_markers_never_land(world):
    world.project({"list.txt": "start\n"})
    world.script("coder.a", "echo a >> list.txt")
    world.script("coder.b.1", awaits("go"), "echo b >> list.txt")
    world.script("coder.b.2", "grep '<<<<<<<' list.txt")
    world.script("coder.b.3", writes({"list.txt": "start\na\nb\n"}))
    driver = world.start("run", "--plan", world.plan(task("a"), task("b")), "--json")
    eventually(lambda: world.turns and world.events("TaskLanded"))
    world.release("go")

    done = world.finish(driver)

    assert done.tasks["b"]["attempts"] == 3, done
    assert "conflicts with work that has landed, in list.txt" in world.prompt("coder.b.2")
    assert "reviewer.b.2" not in world.turns
    assert world.git("show", f"{done.json['branch']}:list.txt") == "start\na\nb"


def test_the_reviewer_works_while_a_slow_check_runs(world):
    slow = f"if [ -e a.txt ]; then until [ -e {world.shared}/seen ]; do sleep 0.05; done; else sleep 2.1; fi"
    world.project(commands={"test": slow, "lint": "true"}, limits={"check_seconds": 30})
    world.script("reviewer", 'touch "$SHARED/seen"', "! touch mine", result({"findings": []}))

    assert world.build(task("a")).states == {"a": "landed"}


def test_a_later_run_builds_on_an_earlier_one_only_when_told(world):
    first = world.project().build(task("a")).json

    second = world.build(task("b"))
    third = world.build(task("c"), flags=["--on", first["run"]])

    assert f"--on {first['run']}" in second.err
    assert "a.txt" not in world.files(second.json["branch"])
    assert world.files(third.json["branch"]) == {"README.md", "a.txt", "c.txt"}
    assert world.build(task("d"), flags=["--on", "nowhere"]).json["error"]["code"] == "bad_ref"
