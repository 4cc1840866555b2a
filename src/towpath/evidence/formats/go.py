"""`go test`. A package stands in for its tests if none is named, or if it failed and none did."""

import re

from towpath.evidence.formats import Outcome, Tally

OUTCOMES: dict[str, Outcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
EVENT = re.compile(
    r"--- (?P<word>PASS|FAIL|SKIP): (?P<test>\S++) \([\d.]++s\)$"
    r"|^(?P<verdict>ok  |FAIL|\?   )\t(?P<package>\S++)(?P<note>.*)",
    re.MULTILINE,
)


def read(text: str) -> Tally | None:
    if not any(verdict in text for verdict in ("ok  \t", "FAIL\t", "?   \t")):
        return None
    tally = Tally()
    tests: list[tuple[str, Outcome]] = []
    for event in EVENT.finditer(text):
        if event["test"]:
            tests.append((event["test"], OUTCOMES[event["word"]]))
            continue
        package = event["package"]
        for test, outcome in tests:
            tally.mention(f"{package}.{test}", outcome)
        if event["verdict"] == "FAIL" and all(outcome != "failed" for _, outcome in tests):
            tally.mention(package, "failed")
        elif not tests and "[no test" not in event["note"]:
            tally.mention(package, "passed")
        tests = []
    return tally
