"""pytest: its progress lines and its short summary. What lies between them is the tests' own text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from towpath.evidence.formats import Outcome, Tally

OUTCOMES: dict[str, Outcome] = {
    "PASSED": "passed",
    "XPASS": "passed",
    "FAILED": "failed",
    "SUBFAILED": "failed",
    "ERROR": "failed",
    "SKIPPED": "skipped",
    "XFAIL": "skipped",
}
WORDS: dict[str, Outcome] = {
    "passed": "passed",
    "xpassed": "passed",
    "failed": "failed",
    "error": "failed",
    "errors": "failed",
    "skipped": "skipped",
    "xfailed": "skipped",
}
WORD = "|".join(OUTCOMES)
HEADING = re.compile(r"=++ (.+) =+$")
END = re.compile(r"(?:=++ )?(no tests ran|\d++ [a-z ]+(?:, \d++ [a-z ]+)*) in [\d.]+(?:s| seconds)\b")
PROGRESS = re.compile(rf"([^:\s][^:]*\.\w++::.+?) (?:<- \S++ )?({WORD})(?:$| [ (\[])")
WORKER = re.compile(rf"\[gw\d+\] (?:\[[ \d%/]+\] )?({WORD}) (.+)")
SUMMARY = re.compile(rf"({WORD})(?:[(\[].*?[)\]])? (?![\[(])(.+)")


@dataclass
class Session:
    section: str = "progress"
    root: str = ""
    totals: str | None = None
    mentions: list[tuple[str, Outcome]] = field(default_factory=list)
    inner: list["Session"] = field(default_factory=list)


def read(text: str) -> Tally | None:
    tally, found = Tally(), False
    for session in _sessions(text):
        found = found or bool(session.totals or session.mentions)
        tally.count(session.totals or "", WORDS)
        for test, outcome in session.mentions:
            tally.mention(test.replace(f"{session.root}/", "") if session.root else test, outcome)
    return tally if found else None


def _sessions(text: str) -> Iterator[Session]:
    """A session inside another's report is a test's output, provided that the outer one goes on to end."""
    outer = current = Session()
    for line in text.split("\n"):
        if end := END.match(line):
            current.totals = end[1]
            if current is outer:
                yield outer
                outer = Session()
            current = outer
        elif heading := HEADING.match(line):
            if heading[1] != "test session starts":
                current.section = "summary" if heading[1] == "short test summary info" else "report"
            elif outer.section == "report":
                outer.inner.append(current := Session())
            else:
                current.section = "progress"
        elif current.section == "summary":
            if match := SUMMARY.match(line):
                current.mentions.append((_without_reason(match[2]), OUTCOMES[match[1]]))
        elif current.section == "progress":
            if match := WORKER.match(line):
                current.mentions.append((match[2].rstrip(), OUTCOMES[match[1]]))
            elif "::" in line and (match := PROGRESS.match(line)):
                current.mentions.append((match[1], OUTCOMES[match[2]]))
            elif line.startswith("rootdir: "):
                current.root = line.removeprefix("rootdir: ").partition(", configfile")[0]
    yield outer
    yield from outer.inner


def _without_reason(line: str) -> str:
    """`test[a - b] - AssertionError` names `test[a - b]`."""
    test = line.partition(" - ")[0]
    if "[" not in test or test.endswith("]"):
        return test.rstrip()
    test, bracket, _ = line.partition("] - ")
    return test + bracket[:1]
