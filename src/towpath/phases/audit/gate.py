"""What is wrong with an auditor's result. No verdict is taken without its quotations."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from towpath.model.audit import Audit, Claim, Drift, Quotation, Rechecks
from towpath.phases.audit.register import is_about
from towpath.phases.audit.shelf import is_doc
from towpath.phases.quoting import Sources


def audit_faults(audit: Audit, paths: list[str], known: list[Drift], sources: Sources) -> Iterator[str]:
    given = Counter(file.path for file in audit.files)
    yield from (f"{path} is not accounted for." for path in paths if path not in given)
    yield from (f"{path!r:.200} is not on the list." for path in given if path not in paths)
    yield from (f"{path!r:.200} is there twice." for path, times in given.items() if times > 1)
    for file in audit.files:
        if not file.claims and not file.note.strip():
            yield f"{file.path} has no claim, and no note that says why."
        for claim in file.claims:
            yield from _claim_faults(file.path, claim, sources)
    for drift in (each for each in known if each.standing != "accept-drift"):
        if not any(is_about(drift, file.path, claim) for file in audit.files for claim in file.claims):
            yield f"{drift.claim.quote!r:.200} in {drift.path} was raised before, and has no verdict."


def recheck_faults(given: Rechecks, tried: Mapping[str, Drift], sources: Sources) -> Iterator[str]:
    if sorted(check.id for check in given.claims) != sorted(tried):
        yield f"Give one outcome for each of these, and no other: {', '.join(tried)}."
        return
    for check in given.claims:
        drift = tried[check.id]
        if check.outcome == "removed" and sources.line(drift.path, drift.claim.quote):
            yield f"{check.id} was not removed: its words are still in {drift.path}."
        if check.outcome == "agrees":
            yield from sources.faults([Quotation(drift.path, check.quote), *check.evidence])
            yield from _unproved(f"{check.id} is said to agree", check.evidence)


def _claim_faults(path: str, claim: Claim, sources: Sources) -> Iterator[str]:
    yield from sources.faults([Quotation(path, claim.quote), *claim.evidence])
    if claim.verdict in ("verified", "stale"):
        yield from _unproved(f"{claim.quote!r:.200} is {claim.verdict}", claim.evidence)
    if not claim.why.strip():
        yield f"The verdict on {claim.quote!r:.200} has no reason."


def _unproved(what: str, evidence: Sequence[Quotation]) -> Iterator[str]:
    if all(is_doc(each.path) for each in evidence):
        yield f"{what}, with no evidence from the code. Docs do not prove docs."
