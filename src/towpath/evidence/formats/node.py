"""Node's own runner, in both of its reporters, and other TAP."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from towpath.evidence.formats import Outcome, Tally

WORDS: dict[str, Outcome] = {
    "pass": "passed",
    "fail": "failed",
    "cancelled": "failed",
    "skipped": "skipped",
    "todo": "skipped",
}
INFO = "\u2139"
TOTAL = re.compile(rf"^[#{INFO}] ({'|'.join(WORDS)}) +(\d{{1,9}})$", re.MULTILINE)
TAP = re.compile(r"(# Subtest:|ok|not ok)(?: \d+\b)?(?: -)? (.*)")
SPEC = re.compile(r"([▶✔✖⚠\ufe63]) (.*?)(?: \((\d++(?:\.\d++)?)ms\)( # .*)?)?$")
TEST_FILE = re.compile(r"^/.*/(?=[^/]*\.[cm]?[jt]sx?$)")


class Line(NamedTuple):
    indent: int
    name: str
    outcome: Outcome | None
    """None where a test or a suite begins."""


def read(text: str) -> Tally | None:
    is_tap, is_spec = "TAP version 1" in text, f"{INFO} tests " in text
    if not is_tap and not is_spec:
        return None
    tally = Tally()
    if is_tap:
        _name_tests(tally, _tap(text[text.index("TAP version 1") :]))
    if is_spec:
        _name_tests(tally, _spec(text))
    for word, number in TOTAL.findall(text):
        tally.totals[WORDS[word]] += int(number)
    return tally


def _name_tests(tally: Tally, lines: Iterator[Line]) -> None:
    """A suite is named only for a failure that none of its tests accounts for."""
    parents: list[Line] = []
    last_indent = failure_indent = -1
    for line in lines:
        while parents and parents[-1].indent >= line.indent:
            parents.pop()
        if line.outcome is None:
            parents.append(line)
            continue
        is_suite, explained = last_indent > line.indent, failure_indent > line.indent
        if not is_suite or (line.outcome == "failed" and not explained):
            tally.add(" > ".join(TEST_FILE.sub("", each.name) for each in (*parents, line)), line.outcome)
        last_indent = line.indent
        if line.outcome == "failed" or explained:
            failure_indent = line.indent if line.indent else -1


def _tap(text: str) -> Iterator[Line]:
    details_end, after_result = None, False
    for line in text.split("\n"):
        words = line.lstrip(" ")
        indent = len(line) - len(words)
        if details_end:
            details_end = None if line == details_end else details_end
        elif after_result and words == "---":
            details_end = " " * indent + "..."
        elif match := TAP.match(words):
            escaped, _, directive = match[2].partition(" # ")
            outcome: Outcome = "passed" if match[1] == "ok" else "failed"
            if directive.upper().startswith("TODO" if outcome == "failed" else ("SKIP", "TODO")):
                outcome = "skipped"
            name = re.sub(r"\\([\\#])", r"\1", escaped)
            yield Line(indent, name, None if match[1] == "# Subtest:" else outcome)
        after_result = words.startswith(("ok", "not ok"))


def _spec(text: str) -> Iterator[Line]:
    in_recap = False
    for line in text.split("\n"):
        words = line.lstrip(" ")
        if line == "✖ failing tests:":
            in_recap = True
        elif in_recap:  # It repeats each failure, and ends at the first line that is no part of one.
            in_recap = not line or line.startswith((" ", "✖ ", "⚠ ", "test at "))
        if in_recap or not (match := SPEC.match(words)):
            continue
        mark, name, duration, directive = match.groups()
        indent = len(line) - len(words)
        if mark == "▶" and not duration:
            yield Line(indent, name, None)
        elif duration:
            skipped = mark in "⚠\ufe63" or directive
            yield Line(indent, name, "skipped" if skipped else "failed" if mark == "✖" else "passed")
