import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from support.world import costs, result, task, writes
from towpath.model.dossier import Span
from towpath.views.report.timeline import timeline_of

HOSTILE = (
    "- <script>alert(1)</script> <img src=x> **bold** [a](https://evil.example) www.evil.example `x` "
    "| @octocat Fixes #1, closes GH-2, \\| </details> &#64;me $x$ :tada: \x1b[31m\n\n# big\n- [x] done"
)
OLD_TEST = (
    "import unittest, shop\nclass T(unittest.TestCase):\n    def test_price(self): assert shop.PRICE == {}\n"
)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text, self.prose = [], set(), "", ""
        self.in_code = False
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)
        self.in_code = tag == "code"

    def handle_endtag(self, tag):
        self.in_code = False

    def handle_data(self, data):
        self.text += data
        self.prose += "" if self.in_code else data


def both(world):
    """The Markdown as a forge would draw it, and the page."""
    markdown, page = world.root / "report.md", world.root / "report.html"
    done = world.towpath("report", "--output", markdown, "--html", page)
    assert done.status == 0, done
    assert markdown.read_text() == world.towpath("report").out
    return Page(MarkdownIt().enable("table").render(markdown.read_text())), Page(page.read_text())


def test_both_forms_tell_all_that_happened(world):
    agent = {"kind": "command", "command": ["/bin/sh", str(world.scripts / "agent")]}
    world.project(
        {"shop.py": "PRICE = 1\n", "test_shop.py": OLD_TEST.format(1)},
        commands={"test": "python -m unittest -v"},
        agents={"main": agent, "second": agent},
        review={"panel": ["second"]},
        roles={"skeptic": "main"},
        limits={"attempts": 1},
    )
    style = {"kind": "style", "title": "A bare number", "path": "shop.py", "line": 1}
    bug = {"kind": "correctness", "title": "Off by one", "path": "shop.py", "line": 1}
    question = {"text": "Which currency?", "options": {"a": "Euros", "b": "Yen"}, "recommended": "a"}
    edits = {"shop.py": "PRICE = 2\n", "test_shop.py": OLD_TEST.format(2), "stray.txt": "x"}
    world.script("coder.price", writes(edits), costs(0.25))
    world.script("reviewer.price", result({"findings": [style]}))
    world.script("coder.ask", f'if [ "$NTH" = 1 ]; then {result({"question": question})} else touch ask; fi')
    world.script("reviewer.ask", result({"findings": [bug | {"title": "Imagined"}]}))
    doubts = [{"finding": n, "why": "It is handled", "path": "shop.py", "line": 1} for n in (1, 2)]
    world.script("skeptic", result({"refuted": doubts}))
    world.script("reviewer.bad", result({"findings": [bug]}))
    done = world.build(
        task("price", files=["shop.py", "test_shop.py"], verify="python -m unittest -v test_shop"),
        task("ask", review="deep"),
        task("bad"),
        task("later", needs=["bad"]),
        flags=["--unattended"],
    )
    assert done.states == {"price": "landed", "ask": "landed", "bad": "blocked", "later": "blocked"}, done

    markdown, page = both(world)

    for form in (markdown, page):
        text = " ".join(form.text.lower().replace("\u2060", "").split())
        for expected in (
            "2 of 4 tasks landed. the run failed. the receipts cover the branch.",
            *("unproven", "main, second (panel)", "carried", "advisory", "a bare number"),
            *("refuted", "it is handled", "load-bearing edit", "allowed by the plan", "stray.txt"),
            *(
                "an experiment",
                "python -m unittest -v test_shop",
                "off by one",
                "needs bad, which is blocked",
            ),
            *("not confirmed by the owner", "which currency?", "agent-default", "$0.25", "unpriced turns"),
        ):
            assert expected in text
    assert {"coder", "reviewer", "skeptic", "checks"} <= set(page.text.split())
    chapters = world.towpath("report", "--json").json["report"]["chapters"]
    assert chapters[0]["case"]["evidence"]["proof"] == "proven"


def test_what_agents_wrote_stays_text(world):
    world.project(commands={"test": "echo '`<b>`' \\| x | cat"}, limits={"attempts": 1})
    finding = {"kind": "security", "title": HOSTILE, "detail": HOSTILE, "path": "`<i>` @x", "line": 1}
    world.script("reviewer.b", result({"findings": [finding]}))
    plan = world.plan(task("a", title=HOSTILE.partition("\x1b")[0]), task("b"), goal=f"1. {HOSTILE}")
    assert world.towpath("run", "--plan", plan).status == 1

    markdown, page = both(world)

    structure = {"h2", "h3", "p", "blockquote", "ul", "li", "strong", "code", "details", "summary"}
    assert set(markdown.tags) == structure | {"table", "thead", "tbody", "tr", "th", "td"}
    assert markdown.tags.count("h3") == 2
    assert not re.search(r"@\w|#\d|GH-\d|://|www\.|:tada:|\x1b", markdown.prose)
    assert not {"script", "img", "a", "link", "iframe"} & set(page.tags)
    assert not {"src", "href"} & page.attributes
    for form in (markdown, page):
        shown = form.text.replace("\u2060", "")
        assert HOSTILE.partition(" \x1b")[0] in shown
        assert "x | cat" in shown


def test_a_branch_that_changed_since_is_not_reported_as_covered(world, two_tasks):
    world.git("branch", "-f", two_tasks.json["branch"], f"{two_tasks.json['branch']}^")

    for form in both(world):
        assert "The receipts do not cover it" in form.text
        assert "was dropped" in form.text

    refused = world.towpath("report", "--html", world.root / "no/such.html", "--json")
    assert (refused.status, refused.json["error"]["code"]) == (2, "bad_output")


def test_a_run_that_never_got_a_plan_has_a_report(world):
    world.project().towpath("run", "Do something")

    for form in both(world):
        assert "no usable result" in form.text


def test_the_timeline_cuts_out_pauses_and_keeps_overlaps_apart():
    coder, check = Span("turn", "coder", "a", 0, 10, ""), Span("check", "test", "a", 5, 10, "")

    line = timeline_of([Span("turn", "reviewer", "a", 3615, 5, ""), check, coder])

    assert (line.seconds, line.paused) == (20, 3600)
    assert [[span.start for span in row] for row in line.lanes[0].rows] == [[0, 15], [5]]
    assert line.totals == pytest.approx({"coder": 10, "checks": 10, "reviewer": 5})
