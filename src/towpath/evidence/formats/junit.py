"""JUnit XML reports."""

from collections.abc import Sequence

from towpath.evidence.formats import Tally


def read(reports: Sequence[bytes]) -> Tally | None:
    """A report that is cut short or is no XML says nothing."""
    from xml.etree import ElementTree

    tally, found = Tally(), False
    for report in reports:
        try:
            root = ElementTree.fromstring(report)
        except (ElementTree.ParseError, LookupError, ValueError):
            continue
        found = found or root.tag in ("testsuites", "testsuite")
        for case in root.iter("testcase"):
            test = "::".join(filter(None, (case.get("classname"), case.get("name"))))
            tags = {child.tag for child in case}
            failed = tags & {"failure", "error"}
            tally.add(test, "failed" if failed else "skipped" if "skipped" in tags else "passed")
    return tally if found else None
