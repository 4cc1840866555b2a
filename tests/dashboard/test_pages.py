"""Each kind of run, on every page that it links to."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support import keys, programme
from support.dashboard import Dashboard
from support.long import only_long
from support.loops import drafting, loop
from support.night import HANGS, LONG, WORK, asks, live
from support.repos import make_repo
from support.seats import DONE, by_turn, calls, team
from support.voices import Voices, finding
from support.world import World, eventually, task
from towpath.views.graph import graph_of
from towpath.views.patches import MOST_LINES, files_of
from towpath.views.transcripts import read_line

TRANSCRIPTS = Path(__file__).parents[1] / "agents" / "transcripts"


def text_of(html):
    return re.sub(r"<[^>]+>", "", html)


def everything(dashboard):
    """The text of every page that can be reached from the first."""
    pages, paths = {}, {"/"}
    while unread := paths - pages.keys():
        for path in unread:
            pages[path] = dashboard.page(path)
            paths |= set(re.findall(r'href="(/[^"#]*)', pages[path]))
    return {re.sub(r"/runs/[^/]+", "RUN", path): text_of(html) for path, html in pages.items()}


@only_long
def test_a_program_shows_its_milestones_and_documents(world, dashboard):
    programme.program(world.configure(commands={}))
    run = world.towpath("run", programme.GOAL, "--json").json["run"]
    assert re.search(r"Read it in full.*<h1>Charter</h1>", dashboard.page(f"/runs/{run}"))
    for decision in ("d1", "d2"):
        world.answer(f"{decision}a")
        world.resume()
    assert re.search(
        r"(?s)Milestone 1\s*in hand\s*Can book.*planned", text_of(dashboard.page(f"/runs/{run}"))
    )
    if not LONG:
        return

    world.resume("--unattended")
    pages = everything(dashboard)
    assert re.search(r"Milestone 3\s*built\s*Can cancel", pages["RUN"])
    assert "not by you" in pages["RUN"]
    assert "engineering: complete" in pages["RUN/plan"]
    assert "commands/book.sh" in pages["RUN/tasks/m1-book"]
    assert "The receipts cover the branch." in pages["RUN/report"]


def test_a_plan_review_shows_its_findings(world, dashboard):
    Voices(world).say("engineering", 1, [finding("No retry", "a")])
    world.towpath("plan", "review", world.plan(task("a"), task("b")))
    pages = everything(dashboard)
    assert re.search(r"open\s*No retry", pages["RUN/plan"])
    assert "Mend this: No retry" in pages["RUN"]


def test_a_team_and_a_loop_show_where_they_stand_and_each_repository_has_its_runs(world, dashboard):
    world.script("manager", by_turn(calls("add_task", task("a")), DONE))
    crew = team(world).json["run"]
    other = World(world.root / "other")
    other.env["TOWPATH_HOME"] = str(world.state)
    drafting(other)
    looped = loop(other, "test -f done.txt").json["run"]

    everything(dashboard)
    assert re.search(r"(?s)Team.*manager-1", dashboard.page(f"/runs/{crew}"))
    assert re.search(r"(?s)Until: .*docs/export-spec.md", dashboard.page(f"/runs/{looped}"))
    dashboard.stop()
    shutil.rmtree(other.repo)
    home = Dashboard(world).page("/")
    assert f"/runs/{crew}" in home
    assert re.search(f"(?s)1 run cannot be read.*{looped}.*no longer at", home)


def test_a_task_in_another_repository_has_its_diff_and_a_note_to_it_becomes_a_fix(world, dashboard):
    make_repo(world.root / "web", {"index.html": "Hello\n"})
    world.configure(
        repositories={"api": {"path": "."}, "web": {"path": "../web", "commands": {"test": "true"}}}
    )
    run = world.build(task("a"), task("b", repo="web", needs=["a"])).json["run"]
    assert dashboard.order(run, "tell", "b", note="Shorter").endswith("The run goes on.")
    dashboard.reaches(run, "done")

    pages = everything(dashboard)
    assert "+b-fix1" in pages["RUN/tasks/b-fix1"]
    assert re.search(r"(?s)Repositories.*api.*web.*2 tasks", pages["RUN"])
    assert "In web" in pages["RUN/report"]


def test_a_live_transcript_hides_secrets_and_a_run_that_was_interrupted_says_how_to_go_on(world, dashboard):
    world.script("coder.a", f"echo using {keys.token()}; printf 'half a li'", HANGS)
    world.script("coder.b", asks("Which indentation?"))
    driver = live(world, task("a"), task("b"))
    run = eventually(lambda: re.search(r'/runs/([^"#]+)#d1', dashboard.page("/")))[1]
    printed = eventually(
        lambda: re.search(r'class="prints">(using.*)', dashboard.page(f"/runs/{run}/tasks/a"))
    )
    assert "removed]" in printed[1]
    assert "half a li" not in printed.string

    driver.terminate()
    world.finish(driver)
    assert dashboard.order(run, "answer", "d1", option="a").endswith(f"towpath resume {run}")
    assert dashboard.order(run, "answer", "d1", option="b") == "already_answered"
    assert "Resume</button>" in dashboard.page(f"/runs/{run}")
    dashboard.order(run, "cancel")
    dashboard.reaches(run, "cancelled")


def test_an_answer_is_kept_when_the_run_cannot_go_on_and_the_stream_sends_only_changes(world, dashboard):
    world.script("coder.a", asks("Which indentation?"), WORK)
    run = world.build(task("a")).json["run"]
    (world.repo / "towpath.toml").write_text("[limits\n")
    with dashboard.connect() as connection:
        connection.request(
            "GET", f"/runs/{run}?token={dashboard.token}", headers={"Accept": "text/event-stream"}
        )
        events = (json.loads(line[6:]) for line in connection.getresponse() if line.strip())
        assert None not in next(events)
        said = dashboard.order(run, "answer", "d1", option="a")
        assert None in next(event for event in events if "Decided" in str(event))
    assert re.search(f"(?s)That is recorded.*towpath.toml.*towpath resume {run}$", said)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_the_captured_output_of_each_program_is_read_for_people(name):
    lines = (TRANSCRIPTS / f"{name}-done.jsonl").read_text().splitlines()
    kinds = {passage.kind for line in lines for passage in read_line(line)}
    assert "runs" in kinds
    assert "prints" not in kinds


def test_the_graph_puts_each_task_alone_and_after_its_needs():
    needs = {f"t{n}": [f"t{n // 40}", "t0"] * bool(n) for n in range(200)}
    graph = graph_of(needs)
    assert len(set(graph.places.values())) == len(needs)
    assert all(graph.places[need][0] < graph.places[name][0] for name in needs for need in needs[name])
    assert ("t0", "t199") not in graph.edges
    assert ("t4", "t199") in graph.edges


def test_a_long_patch_is_cut_but_still_counted():
    header = "diff --git a/{0} b/{0}\n--- a/{0}\n+++ b/{0}\n@@ -7 +7,2 @@\n--- dashes\n"
    long, late = files_of(header.format("a b") + "+x\r\n" * MOST_LINES + header.format("late"))
    assert (long.path, long.added, long.removed, long.is_cut) == ("a b", MOST_LINES, 1, True)
    assert long.lines[1:3] == [("removed", 7, "--- dashes"), ("added", 7, "+x")]
    assert (late.removed, late.lines, late.is_cut) == (1, [], True)
