"""unittest. A test's own output can stand where its verdict would, so failures come from the closing list."""

import re

from towpath.evidence.formats import Tally

EVENT = re.compile(
    r"^(?:={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (?P<failed>\S++ \([\w.<>]++\))"
    r"|(?P<started>\w++ \([\w.<>]++\))(?:\n.*?)? \.\.\. "
    r"|Ran (?P<ran>\d{1,9}) tests? in [\d.]++s\n\n(?:OK|FAILED|NO TESTS RAN)(?P<counts>.*))"
    r"|(?:^|(?<= \.\.\. ))(?P<skipped>skipped ['\"]|expected failure$)",
    re.MULTILINE,
)


def read(text: str) -> Tally | None:
    if "Ran " not in text:
        return None
    tally, finished = Tally(), False
    started: list[str] = []
    failed: set[str] = set()
    for event in EVENT.finditer(text):
        if event["started"]:
            started.append(_id(event["started"]))
        elif event["skipped"]:
            if started:
                tally.mention(started[-1], "skipped")
        elif event["failed"]:
            failed.add(_id(event["failed"]))
            tally.mention(_id(event["failed"]), "failed")
        else:
            for test in started:
                tally.mention(test, "passed")
            counts = {word: int(n) for word, n in re.findall(r"\b([a-z ]{1,30})=(\d{1,9})", event["counts"])}
            skipped = counts.pop("skipped", 0) + counts.pop("expected failures", 0)
            failures = len(failed) or sum(counts.values())  # The counts have one for each subtest.
            tally.totals["failed"] += failures
            tally.totals["skipped"] += skipped
            tally.totals["passed"] += max(0, int(event["ran"]) - failures - skipped)
            started, failed, finished = [], set(), True
    return tally if finished else None


def _id(description: str) -> str:
    """Before Python 3.11, the brackets held the class alone."""
    name, _, place = description.removesuffix(")").partition(" (")
    return place if place.endswith(f".{name}") else f"{place}.{name}"
