import pytest

from support.repos import make_repo
from support.world import task
from towpath.git import Repository
from towpath.model.plan import Plan, Task
from towpath.model.plan_review import SURFACES
from towpath.phases.plan_review.outline import Outline
from towpath.phases.plan_review.reality import Reality
from towpath.phases.plan_review.scope import detect


@pytest.fixture(scope="module")
def doubts(tmp_path_factory):
    root = tmp_path_factory.mktemp("reality") / "repo"
    make_repo(root, {"bench/out.txt": "one\ntwo\n"})
    repo = Repository.discover(root)
    return lambda text: [
        (d.line, d.what) for d in Reality(Outline(text), repo, repo.resolve("HEAD")).doubts()
    ]


@pytest.mark.parametrize(
    "text",
    [
        "It takes 40 ms (bench/out.txt:2), or 2 s (`out.txt:1-2`).",
        "It costs $4 [estimated]. It is 5% off. [target] It is 3 MB [fixture]. 9 calls [measured: a log].",
        "Python 3.11 calls it, v2.0s exits with code 2, HTTP 404s are id 7s, and step 2 calls step 3.",
        "Set `width: 100%` and `$1`; see https://example.invalid/a%20b/50%25 and localhost:8080.",
        "```\nsleep 5s\n```",
        "## Review notes\n\nIt took 5 s.\n\n### More\n\nAnd 6 s.",
        "The rule was written first: ship if recall beats the baseline.",
        "The threshold was fixed in advance.\n\n## Decision rule\n\nShip if recall beats the baseline.",
        "Extend the existing `bench/out.txt`, and create src/new.py. If conf/a.toml exists, read it.",
    ],
)
def test_what_passes(doubts, text):
    assert doubts(text) == []


@pytest.mark.parametrize(
    ("text", "line", "what"),
    [
        *(
            (f"# T\n\nIt is\nabout {figure} in all.", 4, f'"{figure}" has no receipt')
            for figure in ("$0.40", "12 euros", "250ms", "3 days", "2.5 s", "40%", "1,200 MB", "30 API calls")
        ),
        ("It is 5 ms [estimated]. It saves `9 MB`.", 1, '"9 MB" has no receipt'),
        ("| a | b |\n|---|---|\n| 1 s | [target] |\n| 2 s | x |", 4, '"2 s" has no receipt'),
        ("It is 5 ms (bench/out.txt:3).", 1, "bench/out.txt:3, which does not resolve"),
        ("It is 5 ms [measured: bench/out.txt:30].", 1, "does not resolve"),
        ("It is 5 ms [measured: ].", 1, "has no receipt"),
        ("It is 5 ms at 9f307bb.", 1, "only a commit hash"),
        ("It is 5 ms [measured: commit 9f307bb].", 1, "only a commit hash"),
        ("The decision rule was written before we ran it.", 1, "does not contain it"),
        ("It is pre-registered.\n\n## Rule\n\n## Next", 1, "does not contain it"),
        ("Reuse the existing `src/cache.py`.", 1, "src/cache.py is said to exist"),
        ("See [the brief](docs/brief.md).", 1, "docs/brief.md is said to exist"),
        ("It takes 2/3 ms.", 1, '"3 ms" has no receipt'),
        ("lib/a.go already parses it.", 1, "lib/a.go is said to exist"),
    ],
)
def test_what_is_refused(doubts, text, line, what):
    [(found_at, found)] = doubts(text)
    assert found_at == line and what in found


@pytest.mark.parametrize(
    ("text", "surface"),
    [
        ("Edit **web/App.tsx**.", "yes"),
        ("Add `app/views/` and all *.vue", "yes"),
        ("## Screens\n\n- Inbox", "yes"),
        ("- Screen: the inbox", "yes"),
        ("## Screens\n\nNone.", "no"),
        ("A button opens a dialog.", "unknown"),
        ("A button, and more buttons. See https://example.invalid/menu.html.", "no"),
        ("Parse it.\n\n## Design review\n\nNo modal, button or a.css.\n\n## Next\n\nA menu.", "no"),
        ("Parse it.\n\n- [p3] Add a modal and a button.", "no"),
        ("## Review flow\n\nA modal and a button.", "unknown"),
    ],
)
def test_scope(text, surface):
    assert detect(Outline(text), SURFACES, None).surface == surface


def test_scope_follows_the_configured_globs():
    outline = Outline.of_plan(Plan((Task("a", "A", "Build it.", ("ui/*.qml",)),)))
    assert [detect(outline, globs, None).depth for globs in (SURFACES, ("*.qml",))] == ["off", "full"]


def test_nobody_is_paid_until_the_plan_is_real_or_the_owner_deviates(desk):
    desk.world.plan(task("a"), task("b", brief="Make it fast.\nIt takes 40 ms now."))
    desk.file.write_bytes(b"\xef\xbb\xbf" + desk.file.read_bytes().replace(b"\n", b"\r\n"))
    line = next(n for n, text in enumerate(desk.file.read_text().splitlines(), 1) if "40 ms" in text)
    refused = desk.review()
    assert refused.status == 2 and f'plan.toml:{line}: "40 ms" has no receipt' in refused.err
    assert desk.world.turns == []
    done = desk.review("--deviate", "It is in the vendor's manual", "--unattended")
    assert done.status == 0 and done.json["plan_review"]["deviations"] == ["It is in the vendor's manual"]
    desk.world.plan(task("a", brief="It costs $3."), task("b", brief="Make it fast.\nIt takes 40 ms now."))
    message = desk.revise().json["error"]["message"]
    assert "$3" in message and "40 ms" not in message


@pytest.mark.parametrize(
    ("text", "code"), [(" \n", "bad_plan"), ("x" * 300_001, "file_too_large")], ids=["empty", "long"]
)
def test_bad_files(world, text, code):
    (world.project().repo / "PLAN.md").write_text(text)
    assert world.towpath("plan", "review", "PLAN.md", "--json").json["error"]["code"] == code
