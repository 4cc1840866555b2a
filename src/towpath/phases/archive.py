"""Keep what was thought, reviewed and said about finished work, under a manifest. It is written once."""

import re
from collections.abc import Iterator

import msgspec

from towpath.engine.run import Run
from towpath.guards.redaction import redact
from towpath.model.archive import MANIFEST, Archived, Closing, Manifest, Seal
from towpath.model.discussion import DOCUMENT as DISCUSSION
from towpath.model.tasks import Progress
from towpath.phases.final_review import work_of
from towpath.views import one_line


def close_run(run: Run) -> None:
    """Beside its receipts. Work that is taken up again gets a second archive."""
    state, key = run.state, work_of(run)
    if key not in state.archives:
        run.record(pack(run, key, "", len(state.archives) + 1, one_line(state.started.goal, 200)))


def pack(run: Run, key: str, prefix: str, number: int, title: str, *, abandoned: str = "") -> Archived:
    """`prefix` is a milestone's, whose archive goes on the branch. `abandoned` is the owner's reason."""
    state, closed, policy = run.state, run.state.program.closed_tasks, run.config.guards
    tasks = [progress for progress in state.tasks.values() if progress.id not in closed]
    texts = {
        f"{name.removeprefix(prefix).replace('/', '-')}.md": run.blobs.text(document.text)
        for name, document in state.documents.items()
        if name.startswith(prefix) or name == DISCUSSION
    }
    texts["reviews.md"] = "\n\n".join(("# Reviews", *map("\n".join, map(_review, tasks)))) + "\n"
    if abandoned:
        texts["abandoned.md"] = f"# Abandoned\n\nIt was {abandoned}\n\nIts work: {state.started.branch}.\n"
    files = {name: run.blobs.put(_bytes(redact(text, policy))) for name, text in sorted(texts.items())}

    review = state.final.latest.get(prefix)
    results = review.results if review else ()
    outcome: Closing = "accepted with gaps" if review and review.wanting else "complete"
    manifest = Manifest(
        run=run.id,
        title=(title := redact(title, policy)),
        outcome="abandoned" if abandoned else outcome,
        tree=run.repo.tree_of(state.tip),
        files=files,
        criteria={each.id: each.outcome for each in results if each.kind == "criterion"},
        risks={each.id: each.outcome for each in results if each.kind == "risk"},
        tasks={progress.id: progress.status for progress in tasks},
    )
    listing = run.blobs.put(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    slug = "-".join(re.findall("[a-z0-9]+", title.lower())[:5])[:40].strip("-") or "work"
    seal = Seal(f"archive/{number:03}-{slug}", listing, on_branch=bool(prefix))
    return Archived(key, seal, files | {MANIFEST: listing})


def _review(progress: Progress) -> Iterator[str]:
    yield f"## {progress.id}: {one_line(progress.task.title)}\n"
    yield f"- Outcome: {progress.status}, at attempt {progress.attempts}."
    if evidence := progress.evidence:
        yield f"- Proof: {evidence.proof}. {one_line(evidence.proof_note)}"
        yield f"- Reviewed by: {', '.join(evidence.reviewers) or 'nobody'}."
        for remark in evidence.remarks:
            yield one_line(f"- Finding ({remark.standing}): {remark.finding.title} {remark.finding.place}")


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
