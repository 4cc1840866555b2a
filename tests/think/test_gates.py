"""Each gate passes a sound result, and refuses a plausible but faulty one for the right reason."""

import pytest
from msgspec import convert
from msgspec.structs import replace

from support import thinker as given
from support.repos import make_repo
from support.world import task
from towpath.git import Repository
from towpath.model.plan import Plan
from towpath.model.thinking import Choices, CodeMap, Discoveries, Inquiry, Intent, Research, Veto
from towpath.phases.quoting import Sources
from towpath.phases.think import plan_fault
from towpath.phases.think.choices import choice_faults
from towpath.phases.think.inspection import map_fault
from towpath.phases.think.intent import GOAL, intent_faults
from towpath.phases.think.pages import intent_page
from towpath.phases.think.research import study_faults

NO_REDIS = {"words": "Never add Redis", "signs": ["redis"]}
INTENT = convert(given.intent(vetoes=[NO_REDIS]), Intent)
TRUTH = {"text": "It uses a file.", "evidence": {"path": "app/store.py", "quote": "PATH = 'rooms.json'"}}
ASKS = {"text": "May a room be overbooked?", "options": {"a": "No", "b": "Yes"}, "recommended": "a"}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    root = tmp_path_factory.mktemp("gates") / "repo"
    make_repo(root, {"app/store.py": "PATH =\n    'rooms.json'\n"})
    repo = Repository.discover(root)
    return Sources(
        repo, repo.resolve("HEAD"), {GOAL: "No more: pay by card, not by cheque. Mail or text them."}
    )


def asking(first, second):
    return {"ground_truth": [TRUTH], "questions": [ASKS | {"options": {"a": first, "b": second}}]}


def assert_only(faults, reason):
    faults = list(faults)
    assert [reason in fault for fault in faults] == [True] * bool(reason), faults


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"entry_points": [{"text": "The app", "path": path} for path in ("app/", "./app/store.py")]}, ""),
        ({"entry_points": [{"text": "The server", "path": "app/main.py"}]}, "'app/main.py', which does not"),
        ({"surprises": [{"text": "Half a name", "path": "app/sto"}]}, "'app/sto', which does not exist"),
        ({"stack": []}, "what the project is made with"),
        ({"conventions": [{"text": "A file", "path": "app"}] * 60}, "61 entries"),
    ],
)
def test_inspect(fields, reason):
    fault = map_fault(["app/store.py"], convert(given.code_map(**fields), CodeMap))
    assert_only(filter(None, [fault]), reason)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"ground_truth": [TRUTH], "questions": [ASKS]}, ""),
        (asking("By card.", "By cheque"), "The goal says 'By card', which settles"),
        (asking("Mail", "Text"), ""),
        ({"questions": [ASKS]}, "before it has established any ground truth"),
        ({"ground_truth": [TRUTH], "questions": [ASKS] * 6}, "6 questions"),
        ({"ground_truth": [TRUTH], "questions": [ASKS | {"recommended": "c"}]}, "one of them recommended"),
        (
            {"ground_truth": [TRUTH | {"evidence": {"path": "app/store.py", "quote": "import sqlite3"}}]},
            "are not in app/store.py",
        ),
        ({"surfaces": [given.SURFACE, "the admin page"]}, "'the admin page' has no criterion"),
        ({"surfaces": []}, "not among the surfaces"),
        ({"users": []}, "`users` is empty"),
        ({"criteria": [], "surfaces": []}, "`criteria` is empty"),
        ({"risks": [{"id": "c1", "text": "A clash"}]}, "'c1' is used twice"),
        ({"out_of_scope": ["Booking a room"]}, "both in and out of scope"),
        ({"research": given.inquiries()[:3]}, "one entry for similar_work"),
        ({"research": given.inquiries(pitfalls=[])}, "pitfalls has no question, and no reason"),
    ],
)
def test_define(sources, fields, reason):
    assert_only(intent_faults(convert(given.intent(**fields), Intent), sources), reason)


CITED = given.discovery(source="app/store.py", quote="PATH = 'rooms.json'", confidence="high")


@pytest.mark.parametrize(
    ("study", "reason"),
    [
        (given.study(CITED, given.discovery(question=given.QUESTION.lower().rstrip("?"))), ""),
        ({"findings": [], "unanswered": [given.QUESTION]}, ""),
        ({"findings": []}, "has no finding, and is not listed as unanswered"),
        (given.study(CITED | {"quote": "PATH = 'rooms.db'"}), "are not in app/store.py"),
        (given.study(CITED | {"source": "app/db.py"}), "'app/db.py', which does not exist"),
        (given.study(given.discovery(source="https://example.com/a")), "quotes nothing"),
        (given.study(given.discovery(confidence="high")), "from memory, so its confidence cannot be high"),
        (given.study(CITED, given.discovery(question="Which font?")), "answers none of the questions"),
        (given.study(CITED | {"disputed": True}), "the finding that disputes it is missing"),
    ],
)
def test_research(sources, study, reason):
    inquiry = Inquiry("stack", (given.QUESTION,))
    assert_only(study_faults(inquiry, convert(study, Discoveries), sources), reason)


RULING = {
    "question": "A file?",
    "findings": ["stack-1", "stack-2"],
    "winner": "stack-1",
    "why": "It is cited.",
}


def ruled(*made, **ruling):
    return given.choices(*made, conflicts=[RULING | ruling])


@pytest.mark.parametrize(
    ("choices", "reason"),
    [
        (ruled(given.choice(evidence=["stack-1", "r1", "app/store.py"])), ""),
        ({"settled": [{"question": given.CHOICE, "answer": "In a file."}], "conflicts": [RULING]}, ""),
        (
            {"settled": [{"question": given.CHOICE, "answer": "So.\nAnd so."}], "conflicts": [RULING]},
            "one line",
        ),
        ({"conflicts": [RULING]}, "neither made nor settled"),
        (ruled(given.choice(runner_up="in a file")), "a different runner-up"),
        (ruled(given.choice(why_it_lost=" ")), "why the runner-up lost"),
        (ruled(given.choice(evidence=[])), "has no evidence"),
        (ruled(given.choice(evidence=["stack-3"])), "'stack-3', which is no finding"),
        (ruled(given.choice(evidence=["stack-2"])), "rests on stack-2, which lost"),
        (ruled(given.choice(pick="In Redis")), 'against the veto "Never add Redis"'),
        (ruled(winner="a little of both"), "never by a blend"),
        (ruled(why=""), "with no reason"),
        (ruled(findings=["stack-1", "stack-2", "domain-1"]), "two or more findings by their ids"),
        (ruled(findings=["stack-1", "stack-3"], winner="stack-1") | {"conflicts": []}, "stack-2 is disputed"),
    ],
)
def test_decide(sources, choices, reason):
    study = convert(given.study(CITED, given.discovery(disputed=True)), Discoveries)
    found = Research({"stack": study}, {})
    assert_only(choice_faults(INTENT, found, sources, convert(choices, Choices)), reason)


def with_page(**fields):
    store, page = given.plan()["task"]
    return given.plan(task=[store, page | fields])


def with_chore(brief, **fields):
    return given.plan(task=[*given.plan()["task"], task("chore", brief=brief, review="none", **fields)])


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        (given.plan(), ""),
        (with_page(covers=[]), "No task covers the criterion c2"),
        (with_page(covers=["c2", "c9"]), "'c9', an unknown criterion"),
        (with_page(verify=None), 'without c2: task "page" has no verify'),
        (with_page(refactor=True), "whose verify passes already"),
        *(
            (with_page(verify=hollow), "cannot fail")
            for hollow in ("pytest || true", "echo ok", "pytest | tail")
        ),
        *(
            (with_page(verify=sound), "")
            for sound in ("pytest && echo ok", "echo 1 | ./book", "truer", "pytest || exit 1; echo ok")
        ),
        (with_page(interfaces=[]), 'needs "store", and `interfaces` does not say what that carries'),
        (with_page(needs=[]), "an interface from 'store', which it does not need"),
        (given.plan(walkthrough=[]), "has no walkthrough"),
        *(
            (given.plan(walkthrough=[given.walkthrough(**{state: "N/A"})]), f"leaves out its {state} state")
            for state in ("empty", "loading", "error", "success")
        ),
        (with_page(brief="Cache the list in Redis."), 'names "redis", against the veto "Never add Redis"'),
        (with_page(files=["src/redis_cache.py"]), "against the veto"),
        (given.plan(commands={"install": "pip install redis"}), "A command names"),
        (with_page(brief="Rediscover the list, and do not use Redis."), ""),
        (given.plan(risk=[]), "r1 is given to no task"),
        (given.plan(risk=[{"id": "r1", "text": "A clash", "tasks": ["stor"]}]), "'stor', an unknown task"),
        (with_chore("Name the authors, and unblock the trace."), ""),
        *(
            (with_chore(f"Tidy the {work}."), "its review cannot be none")
            for work in ("login form", "OAuth scopes", "refund path", "race in booking", "mutex")
        ),
        (with_chore("Add a column.", files=["db/migrations/**"]), 'deals with "migrations"'),
    ],
)
def test_plan(plan, reason):
    fault = plan_fault(INTENT, replace(convert(plan, Plan), criteria=INTENT.criteria))
    assert reason in fault if reason else fault is None


def test_an_agents_words_stay_text_in_a_document():
    words = "a\n\n# Criteria <img src=x> [here](http://x) `List<int>`"
    page = intent_page(replace(INTENT, problem="# Approved", vetoes=(Veto(words),)))

    assert "\n\\# Approved\n" in page
    assert "\n- a # Criteria \\<img src=x> \\[here](http://x) `List<int>`\n" in page
