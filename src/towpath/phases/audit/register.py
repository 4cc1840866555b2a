"""The project's list of drift, which outlives its runs."""

from collections.abc import Iterable

from towpath.engine.project import Project
from towpath.model import digest
from towpath.model.audit import Audited, Claim, Drift, DriftFound, DriftMended, drift_in
from towpath.phases.quoting import Sources


def drift_of(project: Project) -> dict[str, Drift]:
    return drift_in(event for event, _ in project.events)


def is_about(drift: Drift, path: str, claim: Claim) -> bool:
    """An auditor seldom cuts a quotation at the same words twice."""
    shorter, longer = sorted((" ".join(each.quote.split()) for each in (drift.claim, claim)), key=len)
    return drift.path == path and shorter in longer


def enter(project: Project, files: Iterable[Audited], sources: Sources) -> None:
    """Record the drift that is new, and close what an audit no longer finds."""
    with project.journal.exclusive():
        for file in files:
            known = [each for each in drift_of(project).values() if each.path == file.path]
            drifted = [claim for claim in file.claims if claim.has_drifted]
            for claim in drifted:
                same = next((each for each in known if is_about(each, file.path, claim)), None)
                if same is None or same.is_mended:
                    name = same.id if same else f"drift-{digest(file.path, claim.quote)[:6]}"
                    project.record(DriftFound(name, file.path, claim))
            for each in known:
                is_open = each.standing == "unruled" or each.is_queued
                if is_open and not any(is_about(each, file.path, claim) for claim in drifted):
                    is_gone = not sources.line(each.path, each.claim.quote)
                    if is_gone or any(_verifies(claim, each) for claim in file.claims):
                        project.record(DriftMended(each.id, sources.commit))


def _verifies(claim: Claim, drift: Drift) -> bool:
    return claim.verdict == "verified" and is_about(drift, drift.path, claim)
