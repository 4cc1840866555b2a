"""From git alone: the specs, plans and scripts that a run created, and that nothing has built."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from towpath.engine.run import Run
from towpath.evidence.drafts import changed_lines, draft_kind, is_report, is_work, names
from towpath.git import Repository
from towpath.git.program import split
from towpath.model import digest
from towpath.model.config import shell_text
from towpath.model.loops import ROUND, Draft
from towpath.phases.build.history import read
from towpath.project.globs import covers

LEAST_LINES = 10


@dataclass(frozen=True)
class Landing:
    repo: Repository
    commit: str
    words: str
    """What was asked for, never what its coder said."""
    is_ours: bool

    @cached_property
    def added(self) -> list[str]:
        options = ("-r", "-z", "-M", "--diff-filter=A", "--name-only")
        return split(self.repo.git("diff-tree", *options, f"{self.commit}^", self.commit, "--"))

    @cached_property
    def work(self) -> list[tuple[str, str, str]]:
        lines = changed_lines(self.repo.diff(f"{self.commit}^", self.commit))
        return [(path, sign, text) for path, sign, text in lines if is_work(path, text)]

    def builds(self, draft: Draft) -> bool:
        """A script is also named by code that calls it."""
        is_named = names(self.words, draft.path)
        if not is_named and draft.kind == "script":
            calls = (text for path, sign, text in self.work if sign == "+" and path != draft.path)
            is_named = names("\n".join(calls), draft.path)
        return is_named and len(self.work) >= LEAST_LINES


_landing = lru_cache(maxsize=1000)(Landing)


def unbuilt(run: Run) -> tuple[Draft, ...]:
    found: list[Draft] = []
    for landing in _landings(run):
        answered = [draft for draft in found if names(landing.words, draft.path)]
        for path in landing.added if landing.is_ours else ():
            draft, text = _as_draft(run, landing, path)
            reports = answered and (is_report(path, text) or any(names(text, its.path) for its in answered))
            if draft and draft not in found and not reports and not _is_declared(run, path):
                found.append(draft)
        found = [draft for draft in found if not landing.builds(draft)]
    return tuple(sorted(found, key=lambda draft: draft.path))


def _landings(run: Run) -> Iterator[Landing]:
    """Archives and stamps are our own, and neither draft nor build."""
    for entry in run.state.entries:
        if entry.task:
            task = run.state.tasks[entry.task].task
            # A round's brief quotes output and rulings, which may mention any file.
            asked = (task.title,) if task.id.startswith(ROUND) else (task.title, task.brief, *task.files)
            yield _landing(run.repo, entry.commit, "\n".join(asked), True)
        elif entry.is_owners or entry.kind == "merge":
            for commit in run.repo.commits_between(f"{entry.commit}^", entry.source or entry.commit):
                yield _landing(run.repo, commit, read(run.ledger, commit).message, False)


def _as_draft(run: Run, landing: Landing, path: str) -> tuple[Draft | None, str]:
    """Deleting a script is tidying up. Deleting a plan drops its work, which is for the owner to do."""
    if not draft_kind(path, "#!\n# plan"):
        return None, ""
    now = _text(run.repo, run.state.tip, path)
    first = _text(run.repo, landing.commit, path) or ""
    text = first if now is None else now
    kind = draft_kind(path, text) or draft_kind(path, first)
    if not kind or (now is None and kind == "script"):
        return None, text
    return Draft(path, kind, digest(text)[:8]), text


@lru_cache(maxsize=1000)
def _text(repo: Repository, commit: str, path: str) -> str | None:
    content = repo.read(commit, path)
    return None if content is None else content.decode(errors="replace")


def _is_declared(run: Run, path: str) -> bool:
    started = run.state.started
    owners = (started.goal, str(started.until or ""), *map(shell_text, run.config.commands.values()))
    return names("\n".join(owners), path) or bool(started.deliverables and covers(started.deliverables, path))
