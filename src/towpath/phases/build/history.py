"""Take commits off the run's branch: by rebuilding it while they are ours alone, and by reverting after."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from towpath.engine.ledger import Ledger
from towpath.engine.run import Halt
from towpath.git import Identity
from towpath.model.events import BranchRebuilt
from towpath.model.evidence import Entry
from towpath.model.state import State


class OwnersMove(Halt):
    """Only the owner can clear the way."""

    exit_status = 4


class Commit(NamedTuple):
    parents: list[str]
    author: Identity
    message: str


def published(state: State) -> list[Entry]:
    ends = (n for n, entry in enumerate(state.entries, 1) if state.shipping.has_left(entry.commit))
    return state.entries[: max(ends, default=0)]


def touching(ledger: Ledger, paths: Collection[str]) -> list[Entry]:
    def touches(commit: str) -> bool:
        return any(change.path in paths for change in ledger.repo.changes(f"{commit}^", commit))

    return [entry for entry in ledger.state.entries if touches(entry.commit)]


def without(ledger: Ledger, tasks: Collection[str], why: str, commits: Collection[str] = ()) -> BranchRebuilt:
    """A task that no longer applies without these comes off too, and goes through the queue again."""
    repo, state = ledger.repo, ledger.state
    dropped, fixed = state.dependants(tasks), published(state)
    going = [entry for entry in state.entries if entry.task in dropped or entry.commit in commits]
    entries = replayed(ledger, [entry for entry in state.entries if entry in fixed or entry not in going])
    for entry in (entry for entry in reversed(going) if entry in fixed):
        commit, tip = read(ledger, entry.commit), entries[-1].commit
        undone = repo.merge(entry.commit, tip, commit.parents[0])
        if undone.conflicts:
            later = state.entries[state.entries.index(entry) :]
            more = {each.task for each in touching(ledger, undone.conflicts) if each in later and each.task}
            if more.issubset(dropped):
                raise _stuck(state, f"Later commits rest on {entry.commit[:12]}, which has to be reverted.")
            return without(ledger, {*dropped, *more}, why, commits)
        message = f'Revert "{commit.message.splitlines()[0]}"\n\nThis reverts commit {entry.commit}.'
        entries[entries.index(entry)] = Entry(entry.commit, None, (), "reverted")
        reverting = repo.commit(undone.tree, [tip], message, commit.author)
        entries.append(Entry(reverting, None, (), "revert", entry.commit))
    return BranchRebuilt(tuple(entries), why)


def replayed(ledger: Ledger, entries: Sequence[Entry]) -> list[Entry]:
    """Each on top of the last. What we can make again is left out if it no longer applies."""
    repo, state = ledger.repo, ledger.state
    tip, kept, dropped, fixed = state.started.base, [], set[str](), published(state)
    for entry in (entry for entry in entries if entry.task not in dropped):
        commit = read(ledger, entry.commit)
        if commit.parents[0] != tip:
            if entry in fixed:
                raise _stuck(state, f"The branch has lost {entry.commit[:12]}, which is published.")
            merged = repo.merge(commit.parents[0], tip, entry.commit)
            if merged.conflicts and (entry.is_owners or entry.kind == "revert"):
                raise _stuck(
                    state, f"Commit {entry.commit[:12]} rests on work that has to come off the branch."
                )
            if merged.conflicts or entry.kind == "stamp" or (entry.task and merged.tree == repo.tree_of(tip)):
                dropped.update(state.dependants([entry.task] if entry.task else []))
                continue
            made = repo.commit(merged.tree, [tip, *commit.parents[1:]], commit.message, commit.author)
            entry = replace(entry, commit=made, receipts=() if entry.kind else None)
        kept.append(entry)
        tip = entry.commit
    return kept


def read(ledger: Ledger, commit: str) -> Commit:
    text = ledger.repo.git.line(
        "rev-list", "-1", "--no-commit-header", "--format=%P%n%an%n%ae%n%B", commit, "--"
    )
    parents, name, email, message = text.split("\n", 3)
    return Commit(parents.split(" "), Identity(name, email), message)


def _stuck(state: State, cause: str) -> OwnersMove:
    fix = f'Leave it as it is, and build on it with `towpath run "GOAL" --on {state.id}`.'
    return OwnersMove("branch_rewritten", cause, fix=fix)
