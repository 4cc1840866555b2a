"""From a frozen list of the docs to a verdict on each claim."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from towpath import prompts
from towpath.engine import documents
from towpath.engine.run import Run, together
from towpath.engine.turns import Role, Turn, take
from towpath.git.program import split
from towpath.model import digest
from towpath.model.audit import Audit, Audited, AuditReport, DocsAudited, Drift, Quotation
from towpath.phases.audit.register import drift_of, enter, is_about
from towpath.phases.quoting import Sources

AUDITOR = Role("auditor", Audit)
DOCUMENT = "audit"
FILES_A_TURN = 15
MOST_FAULTS = 10
FACTS = "towpath:facts"
"""The owner's recorded answers, audited as one more file."""


async def survey(run: Run, commit: str, most: int | None) -> AuditReport:
    sources = sources_at(run, commit)
    listed = [FACTS] * bool(sources.text(FACTS)) + _docs(run, commit)
    chosen = listed[:most]
    missed = dict.fromkeys(listed[len(chosen) :], f"A build audits only the first {most} files.")
    batches = [chosen[start : start + FILES_A_TURN] for start in range(0, len(chosen), FILES_A_TURN)]
    files: list[Audited] = []
    outcomes = await together(*(_audit(run, sources, batch) for batch in batches))
    for batch, outcome in zip(batches, outcomes, strict=True):
        if isinstance(outcome, Audit):
            files += outcome.files
        else:
            missed |= dict.fromkeys(batch, outcome)
    report = AuditReport(commit, tuple(files), missed)
    if listed:
        documents.write(run.ledger, DOCUMENT, "\n".join(_markdown(report, sources)), report)
    return report


def sources_at(run: Run, commit: str) -> Sources:
    facts = (fact for fact in run.project.facts_before(run.state.started_at).values() if not fact.reserved)
    text = partial("\n".join, (f"{fact.question} {fact.answer}" for fact in facts))
    return Sources(run.repo, commit, {FACTS: documents.once(run.ledger, "audit/facts", str, text)})


def evidence_faults(sources: Sources, what: str, evidence: Sequence[Quotation]) -> Iterator[str]:
    yield from sources.faults(evidence)
    if all(each.path == FACTS or _is_markdown(each.path) for each in evidence):
        yield f"{what}, with no evidence from the code. Docs do not prove docs."


def first_faults(faults: Iterable[str]) -> str | None:
    return " ".join(list(faults)[:MOST_FAULTS]) or None


def _is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown", ".mdx"))


def _docs(run: Run, commit: str) -> list[str]:
    """Those nearest the root first. Of Towpath's own records, only decisions describe the code."""
    entries = (entry.partition("\t") for entry in split(run.repo.git("ls-tree", "-r", "-z", commit)))
    paths = (path for mode, _, path in entries if mode.startswith("100") and _is_markdown(path))
    wanted = (path for path in paths if not path.startswith(".towpath/") or path.endswith("decisions.md"))
    return sorted(wanted, key=lambda path: path.count("/"))


async def _audit(run: Run, sources: Sources, paths: list[str]) -> Audit | str:
    """Or why there is none. No tree is audited twice, whichever run asks."""
    facts = sources.text(FACTS) if FACTS in paths else None
    key = f"audit/{digest(run.repo.tree_of(sources.commit), paths, facts)}"
    earlier = (event for event, _ in run.project.events if isinstance(event, DocsAudited))
    audit = next((event.audit for event in earlier if event.key == key), None)
    if audit is None:
        known = documents.once(run.ledger, f"{key}/known", list[Drift], partial(_known, run, sources, paths))
        prompt = partial(prompts.render, "auditor", paths=paths, facts=facts, known=known)
        turn = Turn(key, AUDITOR, prompt, sources.commit)
        reply = await take(run, turn.gated(lambda given: first_faults(_faults(given, paths, known, sources))))
        if reply.result is None or reply.failure:
            return f"The auditor gave no usable result. {reply.failure}"
        audit = reply.result
        run.project.record(DocsAudited(key, audit))
    documents.once(run.ledger, f"{key}/entered", None, partial(enter, run.project, audit.files, sources))
    return audit


def _known(run: Run, sources: Sources, paths: list[str]) -> list[Drift]:
    here = (each for each in drift_of(run.project).values() if each.path in paths)
    return [each for each in here if sources.line(each.path, each.claim.quote)]


def _faults(audit: Audit, paths: list[str], known: list[Drift], sources: Sources) -> Iterator[str]:
    given = Counter(file.path for file in audit.files)
    yield from (f"{path} is not accounted for." for path in paths if path not in given)
    yield from (f"{path!r:.200} is not on the list." for path in given if path not in paths)
    yield from (f"{path!r:.200} is there twice." for path, times in given.items() if times > 1)
    for file in audit.files:
        if not file.claims and not file.note.strip():
            yield f"{file.path} has no claim, and no note that says why."
        for claim in file.claims:
            yield from sources.faults([Quotation(file.path, claim.quote)])
            if claim.verdict in ("verified", "stale"):
                yield from evidence_faults(
                    sources, f"{claim.quote!r:.200} is {claim.verdict}", claim.evidence
                )
            else:
                yield from sources.faults(claim.evidence)
            if not claim.why.strip():
                yield f"The verdict on {claim.quote!r:.200} has no reason."
    for drift in (each for each in known if each.standing != "accept-drift"):
        if not any(is_about(drift, file.path, claim) for file in audit.files for claim in file.claims):
            yield f"{drift.claim.quote!r:.200} in {drift.path} was raised before, and has no verdict."


def _markdown(report: AuditReport, sources: Sources) -> Iterator[str]:
    yield f"# Docs audit of {report.commit[:12]}"
    for file in report.files:
        yield f"\n## {file.path}\n"
        if not file.claims:
            yield f"No testable claim: {file.note}"
        for claim in file.claims:
            places = [f"{each.path}:{sources.line(each.path, each.quote)}" for each in claim.evidence]
            line = f'- Line {sources.line(file.path, claim.quote)}, **{claim.verdict}**: "{claim.quote}"'
            yield " ".join(f"{line} {claim.why} {', '.join(places)}".split())
    for path, why in report.missed.items():
        yield f"\n## {path}\n\nNot audited. {why}"
    yield ""
