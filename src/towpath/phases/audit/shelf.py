"""What there is to audit: the Markdown files of a commit, and the decisions that earlier runs recorded."""

from collections.abc import Iterator
from contextlib import suppress

from towpath.engine import documents
from towpath.engine.run import Run
from towpath.git.program import split
from towpath.model.errors import TowpathError
from towpath.phases.quoting import Sources
from towpath.upkeep.history import recent

DECISIONS = "towpath:decisions"
"""They are audited as one more file."""
ARCHIVES = ".towpath/"
FILES_A_TURN = 15
BYTES_A_TURN = 100_000


def sources_at(run: Run, commit: str) -> Sources:
    decisions = documents.once(run.ledger, "audit/decisions", str, lambda: "\n".join(_decisions(run)))
    return Sources(run.repo, commit, {DECISIONS: decisions})


def is_doc(path: str) -> bool:
    return path == DECISIONS or path.lower().endswith((".md", ".markdown", ".mdx"))


def docs_in(sources: Sources) -> dict[str, int]:
    """Each with its size, those nearest the root first. Of an archive, only decisions describe the code."""
    sizes = {DECISIONS: len(decisions)} if (decisions := sources.text(DECISIONS)) else {}
    for entry in split(sources.repo.git("ls-tree", "-r", "-l", "-z", sources.commit)):
        facts, _, path = entry.partition("\t")
        is_archived = path.startswith(ARCHIVES) and not path.endswith("decisions.md")
        if facts.startswith("100") and is_doc(path) and not is_archived:
            sizes[path] = int(facts.split()[-1])
    return {path: sizes[path] for path in sorted(sizes, key=lambda path: path.count("/"))}


def batches(sizes: dict[str, int]) -> list[list[str]]:
    """As much as one turn can read with care."""
    found: list[list[str]] = []
    for path, size in sizes.items():
        if (
            not found
            or len(found[-1]) == FILES_A_TURN
            or size + sum(map(sizes.__getitem__, found[-1])) > BYTES_A_TURN
        ):
            found.append([])
        found[-1].append(path)
    return found


def _decisions(run: Run) -> Iterator[str]:
    """The owner's answers, and the choices of runs whose work is in this one's base."""
    facts = run.project.facts_before(run.state.started_at).values()
    yield from (f"{fact.question} {fact.answer}" for fact in facts if not fact.reserved)
    for state in recent(run.project):
        with suppress(TowpathError):
            written = state.documents.get("decisions")
            if written and state.entries and run.repo.is_ancestor(state.tip, run.state.started.base):
                yield run.blobs.read(written.text).decode(errors="replace")
