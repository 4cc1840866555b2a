"""Jest, Vitest and Mocha: their totals, their failures, and every test where the first two are verbose."""

import re

from towpath.evidence.formats import Outcome, Tally

WORDS: dict[str, Outcome] = {
    "passed": "passed",
    "passing": "passed",
    "failed": "failed",
    "failing": "failed",
    "skipped": "skipped",
    "pending": "skipped",
    "todo": "skipped",
}
MARKS: dict[str, Outcome] = {"✓": "passed", "✕": "failed", "\u00d7": "failed", "○": "skipped", "↓": "skipped"}
FILE = r"\S+\.[cm]?[jt]sx?"
TOTALS = re.compile(
    r"^(?:Tests: .* total|      Tests  (?:.*\)|no tests)|No tests? (?:files )?found, exiting.*"
    r"|  \d+ passing \(\w+\)(?:\n  \d+ (?:pending|failing))*)$",
    re.MULTILINE,
)
VITEST = re.compile(
    rf"^ (?:([✓\u00d7↓]) ({FILE} > .*?)(?: \d+ms)?|FAIL  ({FILE}(?: > .*)?)(?: \[.*\])?)$", re.M
)
JEST_FILE = re.compile(rf"(?:PASS|FAIL) (?:\S++ )?({FILE})(?: \(.*\))?$")
JEST_TEST = re.compile(r"(?:([✓✕])|(○) skipped) (.*?)(?: \(\d+ m?s\))?$")


def read(text: str) -> Tally | None:
    summaries = TOTALS.findall(text)
    if not summaries:
        return None
    tally = Tally()
    for summary in summaries:
        tally.count(summary, WORDS)
    for mark, test, failed in VITEST.findall(text):
        if failed:
            tally.mention(failed, "failed")
        else:
            tally.add(test, MARKS[mark])
    if "\nTest Suites: " in text:
        _jest(text, tally)
    return tally


def _jest(text: str, tally: Tally) -> None:
    # Jest is verbose unasked for a single file. Those names would go missing once a second file is added.
    is_single = re.search(r"^Test Suites: .* 1 total$", text, re.MULTILINE)
    file, in_tree = "", False
    parents: list[str] = []
    for line in text.split("\n"):
        if match := JEST_FILE.match(line):
            file, in_tree = match[1], not is_single
        elif line.startswith("  ● ") or not line.startswith("  "):
            in_tree = False
            if line.startswith("  ● ") and line != "  ● Console" and file:
                tally.mention(" > ".join([file, *line[4:].split(" \u203a ")]), "failed")
        elif in_tree:
            words = line.lstrip(" ")
            del parents[(len(line) - len(words)) // 2 - 1 :]
            if match := JEST_TEST.match(words):
                tally.add(" > ".join([file, *parents, match[3]]), MARKS[match[1] or match[2]])
            else:
                parents.append(words)
