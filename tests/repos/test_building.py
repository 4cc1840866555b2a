import pytest

from support.repos import commit, git, make_repo, write
from support.thinker import inquiries, intent, plan, think
from support.world import awaits, costs, eventually, result, task, writes

SERVE, SHOW = task("serve"), task("show", repo="web", needs=["serve"])


def by_name(done):
    return {each["name"]: each for each in done.json["repositories"]}


def files(repo, rev):
    return set(git(repo, "ls-tree", "-r", "--name-only", rev).split())


def test_a_need_that_crosses_supplies_the_landed_work_read_only(world, web, project):
    project({"commands": {"test": "! test -f page || cmp page ../api/serve.txt"}})
    world.script("coder.show", "! touch ../api/mine", "cp ../api/serve.txt page", costs(1))
    world.script("reviewer.show", "cmp page ../api/serve.txt", result({"findings": []}), costs(2))
    done = world.build(SERVE, SHOW | {"verify": "test -s page"})
    assert (done.status, done.json["spent_usd"], len(world.turns)) == (0, 3, 4), done
    branch = done.json["branch"]
    assert (world.files(branch), files(web, branch)) == ({"README.md", "serve.txt"}, {"index.html", "page"})
    assert done.tasks["show"]["commit"] == by_name(done)["web"]["head"] == git(web, "rev-parse", branch)
    assert (git(web, "status", "--short"), git(web, "branch", "--show-current")) == ("", "main")
    assert f"- api: ../api, at {done.json['head'][:12]}" in world.prompt("coder.show.1")
    last = world.events("CheckEnded")[-1]["receipt"]
    assert last["beside"] == [["api", world.git("rev-parse", f"{branch}^{{tree}}")]]

    assert f"git -C {web} merge {branch}" in world.towpath("status").out
    report = world.towpath("report").out
    assert report.index("Add serve") < report.index("In `web`") < report.index("Add show")
    assert world.towpath("verify", "--rerun").status == 0
    git(web, "switch", "-q", branch)
    commit(web, {"page": "changed"})
    verified = world.towpath("verify", "--json")
    assert (verified.status, verified.json["verified"]) == (1, False)
    assert verified.json["gaps"][0].startswith("In web: ")


def test_a_planner_is_told_of_them_and_held_to_their_names(world, web, project):
    project(plan_review={"lanes": []})
    store, page = plan()["task"]
    plans = [plan(task=[store, page | {"repo": repo}]) for repo in ("site", "web")]
    think(world, definer=intent(research=inquiries(), choices=[]), planner=plans)
    done = world.towpath("run", "Book rooms", "--lane", "standard", "--unattended", "--json")
    assert done.states == {"store": "landed", "page": "landed"}, done
    assert files(web, done.json["branch"]) == {"index.html", "page.txt"}
    assert "- web: ../web" in world.prompt("planner.run.1")
    assert "'site', which the project does not list" in world.prompt("planner.run.1", 2)


def test_what_lands_elsewhere_is_seen_only_by_the_tasks_that_need_it_and_undone_with_them(
    world, web, project
):
    project({"commands": {"test": "test -f show.txt || ! test -f ../api/serve.txt"}})
    world.script("coder.style", awaits("go"), writes({"style.css": "a {}"}))
    world.script("coder.show", "touch $SHARED/go", writes({"show.txt": "shown"}), awaits("styled"))
    driver = world.start("run", "--json", "--plan", world.plan(SERVE, SHOW, task("style", repo="web")))
    eventually(lambda: "Add style" in git(web, "log", "--branches"))
    driver.kill()
    world.finish(driver)
    world.release("styled")
    done = world.resume()
    assert (done.status, len(world.turns)) == (0, 6), done

    assert world.towpath("undo", "serve", "--yes").status == 0
    branch = done.json["branch"]
    assert (world.files(branch), files(web, branch)) == ({"README.md"}, {"index.html", "style.css"})


def test_work_comes_off_when_the_head_check_takes_off_what_it_needs(world, web, project):
    scoped = {"test": "! test -f lib/serve.py", "test_scoped": "true {paths}"}
    project(commands=scoped, limits={"attempts": 1})
    world.script("coder.serve", writes({"lib/serve.py": "x = 1\n"}))
    done = world.build(SERVE, SHOW)
    assert "coder.show.1" in world.turns
    assert done.states == {"serve": "blocked", "show": "blocked"}, done
    assert files(web, done.json["branch"]) == {"index.html"}


def test_a_repository_brings_its_own_config_and_what_one_seals_is_sealed_in_all(world, web, project):
    write(web, {"towpath.toml": '[commands]\nlint = "! test -f bad"\n[guards.sealed]\ntext = ["HUSH"]\n'})
    project(limits={"attempts": 1})
    world.script("coder.serve", writes({"serve.txt": "HUSH"}))
    world.script("coder.bad", writes({"bad": "x"}))
    done = world.build(SERVE, task("bad", repo="web"), task("fine", repo="api"))
    assert done.states == {"serve": "blocked", "bad": "blocked", "fine": "landed"}, done
    assert done.tasks["bad"]["reason"].startswith("lint")
    assert "HUSH" not in world.towpath("log", "--json").out


def test_each_red_base_is_its_own_decision_and_is_tried_afresh(world, web, project):
    failing = {"test": f"test -f {world.shared}/mended"}
    project({"commands": failing}, commands=failing)
    assert world.build(SERVE | {"review": "none"}, SHOW | {"review": "none"}).status == 4
    world.answer("d1a")
    asked = world.resume().json["decisions"][-1]
    assert (asked["id"], asked["question"][:8], world.turns) == ("d2", "In web: ", [])
    world.release("mended")
    assert world.resume().status == 0


def test_a_later_run_builds_on_every_branch_and_leaves_unnamed_repositories_alone(world, web, project):
    project()
    first = world.build(task("style", repo="web", review="none")).json
    second = world.build(SERVE | {"review": "none"}, flags=("--on", first["run"]))
    assert list(by_name(second)) == ["api"]
    assert second.json["branch"] not in git(web, "branch")
    third = world.build(task("more", repo="web", review="none"), flags=("--on", second.json["run"])).json
    assert files(web, third["branch"]) == {"index.html", "style.txt", "more.txt"}


@pytest.mark.parametrize(
    ("repositories", "repo", "code", "words"),
    [
        ({}, "web", "bad_plan", "does not list"),
        ({"web": {"path": "../web"}}, "wbe", "bad_plan", "Did you mean 'web'?"),
        ({"web": {"path": "../gone"}}, "web", "bad_config", "is not a folder"),
        ({"web": {"path": "../empty"}}, "web", "bad_config", "has no commit"),
        ({"web": {"path": "../web"}, "site": {"path": "../web/"}}, "web", "bad_config", "same repository"),
        ({"../up": {"path": "../web"}}, "web", "bad_config", "cannot be a name"),
        ({"web": {"path": "../web", "commands": {"tset": "true"}}}, "web", "bad_config", "nearly 'test'"),
    ],
)
def test_a_wrong_list_or_name_is_refused_before_anything_runs(world, web, repositories, repo, code, words):
    make_repo(world.root / "empty", {})
    done = world.project(repositories=repositories).build(task("show", repo=repo))
    assert (done.status, done.json["error"]["code"], world.turns) == (2, code, []), done
    assert words in done.out
