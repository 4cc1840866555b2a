"""`cargo test`. An id starts with its test binary's name, where the output gives it."""

import re

from towpath.evidence.formats import Outcome, Tally

OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
WORDS: dict[str, Outcome] = {"passed": "passed", "failed": "failed", "ignored": "skipped"}
TARGET = re.compile(r" ++(?:Running .*/([\w-]+)-[0-9a-f]{16}\)?|Doc-tests (\S+))$")
START = re.compile(r"running \d+ tests?$")
RESULT = re.compile(r"test (.+?) \.\.\. (ok|FAILED|ignored)\b")
DECORATION = re.compile(r" ?\(line \d+\)| - (should panic|compile fail|compile)$")


def read(text: str) -> Tally | None:
    if "test result: " not in text:
        return None
    tally, target, section = Tally(), "", ""
    for line in text.split("\n"):
        if line.startswith("test result: "):
            tally.count(line, WORDS)
            section = ""
        elif line in ("failures:", "successes:"):
            section = line
        elif section == "failures:" and line.startswith("    "):
            tally.mention(target + DECORATION.sub("", line.strip()), "failed")
        elif section == "failures:" and line:
            section = "output"
        elif section == "running" and (match := RESULT.match(line)):
            tally.add(target + DECORATION.sub("", match[1]), OUTCOMES[match[2]])
        elif section in ("", "running") and (match := TARGET.match(line)):
            target = f"{match[1] or match[2]}::"
        elif not section and START.match(line):
            section = "running"
    return tally
