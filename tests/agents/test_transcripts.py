"""The parsers, on output captured from the real programs. Paths and unread bulk were taken out."""

from pathlib import Path

import pytest

from towpath.agents import KNOWN, adapter_for
from towpath.model.turns import Conversation, Usage

TRANSCRIPTS = Path(__file__).with_name("transcripts")
JUNK = [b"", b"\xff\xfe", b"[]", b"null", b'{"type": "result"}', b'{"type": 3}', b"[" * 100_000]


def lines(name):
    return (TRANSCRIPTS / f"{name}.jsonl").read_bytes().splitlines()


@pytest.fixture
def hear(invoke):
    def hear(kind, heard, **changes):
        adapter = adapter_for(invoke(KNOWN[kind], **changes))
        for line in heard:
            for noise in (line, line[:-1], *JUNK):
                adapter.hear(noise)
        return adapter

    return hear


@pytest.mark.parametrize("kind", KNOWN)
def test_prose_about_limits_and_approval_is_no_failure(hear, kind):
    adapter = hear(kind, lines(f"{kind}-done"))
    report = adapter.report(0, "warning: rate limit")

    assert report.result == {"summary": "Added a rate limit: status 429 now requires approval."}
    assert (report.failure, report.denials) == (None, ())
    assert (report.usage.input, report.usage.output, report.usage.cache_read) == (2000, 200, 800)
    assert adapter.report(0, "") == report


@pytest.mark.parametrize("kind", KNOWN)
def test_an_error_is_a_failure_whatever_the_exit_status(hear, kind):
    assert hear(kind, lines(f"{kind}-429")).report(0, "").failure.kind == "limit"


@pytest.mark.parametrize("kind", KNOWN)
def test_a_transcript_cut_short_is_a_crash_and_was_not_free(hear, kind):
    adapter = hear(kind, lines(f"{kind}-done")[:-1])
    report = adapter.report(137, "")

    assert not adapter.finished
    assert (report.failure.kind, report.result) == ("crash", None)
    assert report.conversation
    assert report.usage.usd != 0


def test_a_claude_that_gives_only_running_totals(hear):
    heard = [line.replace(b"model_usage_since_last_result", b"unread") for line in lines("claude-done")]
    earlier = Conversation(hear("claude", heard).report(0, "").conversation.id, Usage(0.01, input=1500))
    usage = hear("claude", heard, conversation=earlier).report(0, "").usage

    assert (usage.usd, usage.input) == (pytest.approx(0.00074), 500)
