"""The project's list of drift, which outlives its runs."""

import re
from collections.abc import Iterable

from towpath.engine.project import Project
from towpath.model import digest
from towpath.model.audit import Audited, Claim, Drift, DriftFound, DriftMended, drift_in
from towpath.phases.quoting import Sources


def drift_of(project: Project) -> dict[str, Drift]:
    return drift_in(event for event, _ in project.events)


def is_about(drift: Drift, path: str, claim: Claim) -> bool:
    """An auditor seldom cuts a quotation at the same words twice."""
    return drift.path == path and _one_holds_the_other(drift.claim.quote, claim.quote)


def enter(project: Project, files: Iterable[Audited], commit: str) -> None:
    """Record the drift that is new, and close what is now verified."""
    with project.journal.exclusive():
        register = drift_of(project).values()
        for file in files:
            known = [each for each in register if each.path == file.path]
            for claim in (claim for claim in file.claims if claim.has_drifted):
                same = next((each for each in known if is_about(each, file.path, claim)), None)
                if same is None or same.is_mended:
                    name = same.id if same else f"drift-{digest(file.path, claim.quote)[:8]}"
                    project.record(DriftFound(name, file.path, claim))
            for each in (each for each in known if each.is_open):
                if {claim.verdict for claim in file.claims if is_about(each, file.path, claim)} == {
                    "verified"
                }:
                    project.record(DriftMended(each.id, commit))


def close_vanished(project: Project, sources: Sources) -> None:
    """The drift whose words, or whole file, are gone."""
    open_now = (each for each in drift_of(project).values() if each.is_open)
    gone = [each for each in open_now if not sources.line(each.path, each.claim.quote)]
    project.record(*(DriftMended(each.id, sources.commit) for each in gone))


def _one_holds_the_other(*quotes: str) -> bool:
    """By whole words, so that "port 80" is no part of "port 8080"."""
    words = (" ".join(["", *re.findall(r"\w+|\S", quote), ""]) for quote in quotes)
    shorter, longer = sorted(words, key=len)
    return shorter in longer
