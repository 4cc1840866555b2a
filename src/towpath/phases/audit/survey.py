"""From a frozen list of the docs to a verdict on each claim."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from types import NoneType

from towpath import prompts
from towpath.engine import documents
from towpath.engine.run import Run, together
from towpath.engine.turns import Role, Turn, take
from towpath.model import digest
from towpath.model.audit import DOCUMENT, Audit, Audited, AuditReport, DocsAudited, Drift
from towpath.phases.audit.gate import audit_faults
from towpath.phases.audit.register import close_vanished, drift_of, enter
from towpath.phases.audit.shelf import DECISIONS, batches, docs_in, sources_at
from towpath.phases.gates import refusal
from towpath.phases.quoting import Sources
from towpath.views import one_line

AUDITOR = Role("auditor", Audit)


async def survey(run: Run, commit: str, most: int | None) -> AuditReport:
    sources = sources_at(run, commit)
    documents.once(
        run.ledger, f"audit/{commit}/closed", NoneType, partial(close_vanished, run.project, sources)
    )
    listed = docs_in(sources)
    turns = batches(dict(islice(listed.items(), most)))
    missed = dict.fromkeys(list(listed)[sum(map(len, turns)) :], f"A build audits only {most} files.")
    files: list[Audited] = []
    outcomes = await together(*(_audit(run, sources, paths) for paths in turns))
    for paths, outcome in zip(turns, outcomes, strict=True):
        if isinstance(outcome, Audit):
            files += outcome.files
        else:
            missed |= dict.fromkeys(paths, outcome)
    report = AuditReport(commit, tuple(files), missed)
    if listed:
        documents.write(run.ledger, DOCUMENT, "\n".join(_markdown(report, sources)), report)
    return report


async def _audit(run: Run, sources: Sources, paths: list[str]) -> Audit | str:
    """Or why there is none. No tree is audited twice, whichever run asks."""
    decisions = sources.text(DECISIONS) if DECISIONS in paths else None
    key = f"audit/{digest(run.repo.tree_of(sources.commit), paths, decisions)}"
    earlier = (event for event, _ in run.project.events if isinstance(event, DocsAudited))
    audit = next((event.audit for event in earlier if event.key == key), None)
    if audit is None:
        known = documents.once(run.ledger, f"{key}/known", list[Drift], partial(_known, run, sources, paths))
        prompt = partial(prompts.render, "auditor", paths=paths, decisions=decisions, known=known)
        turn = Turn(key, AUDITOR, prompt, sources.commit)
        reply = await take(run, turn.gated(lambda it: refusal(audit_faults(it, paths, known, sources))))
        if reply.result is None or reply.failure:
            return f"The auditor gave no usable result. {reply.failure}"
        audit = reply.result
        run.project.record(DocsAudited(key, audit))
    documents.once(
        run.ledger, f"{key}/entered", NoneType, partial(enter, run.project, audit.files, sources.commit)
    )
    return audit


def _known(run: Run, sources: Sources, paths: list[str]) -> list[Drift]:
    here = (each for each in drift_of(run.project).values() if each.path in paths)
    return [each for each in here if sources.line(each.path, each.claim.quote)]


def _markdown(report: AuditReport, sources: Sources) -> Iterator[str]:
    yield f"# Docs audit of {report.commit[:12]}\n\n{report}"
    for file in report.files:
        yield f"\n## {file.path}\n"
        if not file.claims:
            yield f"No testable claim: {one_line(file.note)}"
        for claim in file.claims:
            line = sources.line(file.path, claim.quote)
            yield f'- Line {line}, **{claim.verdict}**: "{one_line(claim.quote)}" {one_line(claim.why)}'
            yield from (f"  - {sources.cite(each)}" for each in claim.evidence)
    for path, why in report.missed.items():
        yield f"\n## {path}\n\nNot audited. {why}"
    yield ""
