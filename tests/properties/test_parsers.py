"""Spoilt input to our own parsers. The importers' is in tests/importing, and replies' in tests/night."""

import json
import math
import random
import re
from pathlib import Path

import msgspec
import pytest

from agents.conftest import invoke as invoke
from support.night import APPROVES, LONG, at_first
from support.repos import make_repo
from support.spoiling import spoilt_text, spoilt_value
from support.world import result, task
from towpath.agents import KNOWN, adapter_for
from towpath.engine.host_results import read_result
from towpath.git import Repository
from towpath.guards.subject import of_push
from towpath.model import encode
from towpath.model.errors import BadInput
from towpath.model.results import Review
from towpath.model.turns import Report

ROUNDS = range(10_000 if LONG else 300)
TRANSCRIPTS = Path(__file__).parents[1] / "agents/transcripts"
FINDINGS = (
    "# Review\n\n## Finding: It leaks\n- kind: security\n- line: 3\n\n```\n# code\n```\n\n"
    "## Finding: It is slow\nkind: style\n\n### Why\nIt loops.\n"
)


@pytest.mark.parametrize("kind", KNOWN)
def test_any_stream_gives_a_report_that_can_be_recorded_and_refunds_nothing(invoke, kind):
    chance, invocation, failed = random.Random(kind), invoke(KNOWN[kind]), set()
    streams = [path.read_text().splitlines() for path in sorted(TRANSCRIPTS.glob(f"{kind}-*"))]
    for _ in ROUNDS:
        adapter, heard = adapter_for(invocation), []
        for line in chance.choice(streams):
            spoilt = json.dumps(spoilt_value(chance, json.loads(line)))
            heard += chance.choice(
                [[line], [spoilt], [spoilt], [line, spoilt], [spoilt_text(chance, line)], []]
            )
        for line in heard:
            adapter.hear(line.encode())
            assert adapter.activity.isprintable()
        report = msgspec.msgpack.decode(encode(adapter.report(chance.choice([0, 0, 1]), "")), type=Report)
        for usage in (report.usage, adapter.spent()):
            assert all(0 <= (each or 0) < math.inf for each in msgspec.structs.astuple(usage)), heard
        failed.add(bool(report.failure))
    assert failed == {True, False}


def test_a_number_that_no_journal_could_hold_makes_a_result_malformed(world):
    world.project().script("reviewer", at_first(result({"findings": [], "n": 10**30}) + "exit"), APPROVES)

    assert world.build(task("a")).states == {"a": "landed"}
    assert "Your last result was refused" in world.prompt("reviewer.a.1", 2)


def test_a_push_is_refused_or_every_object_that_it_sends_is_looked_at(tmp_path):
    chance, repo, outcomes = random.Random(0), Repository.discover(make_repo(tmp_path, {"a": "a"})), set()
    none, one, two, three = (digit * 40 for digit in "0123")
    push = f"refs/heads/a {one} refs/heads/a {two}\nHEAD@{{1 day ago}} {three} refs/tags/é {none}\n"
    push += f"(delete) {none} refs/heads/b {two}\n"
    for _ in ROUNDS:
        text = spoilt_text(
            chance, push, ("", " ", "\n", "\r", "\t", "\xa0", "\u2028", "\udcff", "--all", none)
        )
        lines = text.split("\n")
        try:
            subject = of_push(repo, "../remote", lines)
        except BadInput as error:
            outcomes.add(error.problem.code)
        else:
            outcomes.add("read")
            sent = {words[-2]: words[-3] for words in map(str.split, lines) if words and words[-3].strip("0")}
            assert {*subject.tips} == {*sent.values()}
            assert all(re.fullmatch("[0-9a-f]{40}", each) for each in (*subject.tips, *subject.bases))
    assert outcomes == {"read", "bad_push_input"}


def test_spoilt_findings_are_refused_or_read_and_never_become_an_approval():
    chance, schema, outcomes = random.Random(0), msgspec.json.schema(Review), set()
    scraps = ("", "\n", "#", "\n```\n", "> ", "<!--", "\n## No findings\n", "- " * 60, "kind: docs\n", "**")
    for _ in ROUNDS:
        text = spoilt_text(chance, FINDINGS, scraps)
        try:
            review = msgspec.convert(read_result(text, schema), Review)
        except BadInput as error:
            assert error.problem.fix
            outcomes.add(error.problem.code)
        else:
            outcomes.add("read")
            assert review.findings or "# No findings" in text, text
    assert outcomes == {"read", "bad_result"}


@pytest.mark.parametrize("cover", ["- " * 14 + "deep", "- " * 60 + "deep", "```", "<!--"])
def test_no_block_hides_a_finding_behind_an_approval(cover):
    with pytest.raises(BadInput):
        read_result(
            f"## No findings\n\n{cover}\n\n## Finding: It leaks\nkind: security\n",
            msgspec.json.schema(Review),
        )
