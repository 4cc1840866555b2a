"""From git alone: the specs, plans and scripts that a run created, and that nothing has built."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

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
    found += [draft for draft in _in_seats(run) if draft.path not in {each.path for each in found}]
    return tuple(sorted((each for each in found if not _is_merged(run, each)), key=lambda draft: draft.path))


def _in_seats(run: Run) -> Iterator[Draft]:
    """What a seat writes with no task never lands. Its documents count for as long as it keeps them."""
    for left in (rested.left for rested in run.state.team.rested.values()):
        for change in run.repo.changes(left.base, left.commit) if left.base != left.commit else ():
            if change.status == "A" and draft_kind(path := change.path, "# plan") == "document":
                text = _text(run.repo, left.commit, path) or ""
                draft = Draft(path, "document", digest(text)[:8])
                is_owed = draft_kind(path, text) and not (is_report(path, text) or _is_declared(run, path))
                if is_owed and not any(landing.builds(draft) for landing in _landings(run)):
                    yield draft


def _is_merged(run: Run, draft: Draft) -> bool:
    """Built by others, in the run's branch or the one that it started from. Its own lines do not count."""
    state, repo, origin = run.state, run.repo, run.state.started.base_name
    heads = filter(None, (state.tip, repo.resolve(origin), repo.resolve(f"{origin}@{{upstream}}")))
    naming = ("--fixed-strings", f"--grep={PurePosixPath(draft.path).name}", "--min-parents=1")
    for commit in repo.git.line("rev-list", *naming, *heads, f"^{state.started.base}", "--").split():
        theirs = _landing(repo, commit, read(run.ledger, commit).message, False)
        if commit not in state.known_commits and theirs.builds(draft):
            ours = Counter(line for landing in _landings(run) if landing.is_ours for line in landing.work)
            if (Counter(theirs.work) - ours).total() >= LEAST_LINES:
                return True
    return False


def _landings(run: Run) -> Iterator[Landing]:
    """Archives and stamps are our own, and neither draft nor build."""
    for entry in run.state.entries:
        if entry.task:
            task = run.state.tasks[entry.task].task
            # A round's brief quotes output and rulings, which may mention any file.
            asked = (task.title,) if task.id.startswith(ROUND) else (task.title, task.brief, *task.files)
            yield _landing(run.repo, entry.commit, "\n".join(asked), True)
        elif entry.is_owners:
            yield _landing(run.repo, entry.commit, read(run.ledger, entry.commit).message, False)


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
