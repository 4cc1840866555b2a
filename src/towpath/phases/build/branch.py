"""The run's branch follows the journal's list of entries, and takes in what the owner commits to it."""

import re
from collections.abc import Collection, Sequence

from towpath.engine.ledger import Ledger
from towpath.engine.run import Halt
from towpath.git import Identity
from towpath.model.events import BranchRebuilt
from towpath.model.evidence import Entry


class OwnersMove(Halt):
    """Only the owner can clear the way."""

    exit_status = 4


def follow(ledger: Ledger) -> None:
    adopt(ledger)
    move(ledger)


def move(ledger: Ledger) -> None:
    """A branch that is checked out stays put, and the work waits under a ref of ours."""
    repo, state, name = ledger.repo, ledger.state, ledger.state.started.branch
    at = _position(ledger)
    if at == state.tip or (at and at not in state.known_commits):
        return
    if repo.is_checked_out(name) or not repo.set_ref(f"refs/heads/{name}", state.tip, at or ""):
        repo.set_ref(state.ref("head"), state.tip)


def require_current(ledger: Ledger) -> None:
    move(ledger)
    state, name = ledger.state, ledger.state.started.branch
    if _position(ledger) != state.tip:
        message = (
            f"The work is ready under {state.ref('head')}, but {name} is checked out, so it was not moved."
        )
        fix = f"Leave the branch with `git switch --detach`, then `towpath resume {state.id}`."
        raise OwnersMove("branch_checked_out", message, fix=fix)


def delete_if_empty(ledger: Ledger) -> None:
    started = ledger.state.started
    if (
        not ledger.state.entries
        and _position(ledger) == started.base
        and not ledger.repo.is_checked_out(started.branch)
    ):
        ledger.repo.git("update-ref", "-d", f"refs/heads/{started.branch}", started.base)


def adopt(ledger: Ledger) -> bool:
    """Record the owner's new commits as theirs. Ours that they had not seen go on top."""
    repo, at = ledger.repo, _position(ledger)
    if at is None or at in ledger.state.known_commits:
        return False
    with ledger.exclusive() as state:
        if at in state.known_commits:  # Another process of ours moved it, and we had not heard yet.
            return False
        chain = repo.commits_between(state.started.base, at)
        theirs = [commit for commit in chain if commit not in state.known_commits]
        ours_rewritten = any(re.search(r"(?m)^Towpath-Task: ", _read(ledger, commit)[2]) for commit in theirs)
        if ours_rewritten or not theirs or not repo.is_ancestor(state.started.base, at):
            name = state.started.branch
            fix = f"Keep it with `git branch -m {name} mine`, then `towpath resume {state.id}`."
            raise OwnersMove("branch_rewritten", f"{name} no longer holds this run's commits.", fix=fix)
        seen = [entry for entry in state.entries if entry.commit in chain or not entry.task]
        unseen = [entry for entry in state.entries if entry not in seen]
        entries = _replayed(ledger, [*seen, *map(Entry, theirs), *unseen], ())
        ledger.record(BranchRebuilt(entries, "the owner committed to the branch", tuple(theirs)))
    return True


def without(ledger: Ledger, tasks: Collection[str], why: str) -> BranchRebuilt:
    """A task that no longer applies without these comes off too, and goes through the queue again."""
    return BranchRebuilt(_replayed(ledger, ledger.state.entries, tasks), why)


def _replayed(ledger: Ledger, entries: Sequence[Entry], tasks: Collection[str]) -> tuple[Entry, ...]:
    repo, state = ledger.repo, ledger.state
    tip, kept, dropped = state.started.base, [], set(state.dependants(tasks))
    for entry in (entry for entry in entries if entry.task not in dropped):
        parent, author, message = _read(ledger, entry.commit)
        if parent != tip:
            merged = repo.merge(parent, tip, entry.commit)
            if merged.conflicts and not entry.task:
                fix = f'Leave it as it is, and build on it with `towpath run "GOAL" --on {state.id}`.'
                cause = f"Your commit {entry.commit[:12]} rests on work that has to come off the branch."
                raise OwnersMove("branch_rewritten", cause, fix=fix)
            if entry.task and (merged.conflicts or merged.tree == repo.tree_of(tip)):
                dropped.update(state.dependants([entry.task]))
                continue
            entry = Entry(repo.commit(merged.tree, [tip], message, author), entry.task)
        kept.append(entry)
        tip = entry.commit
    return tuple(kept)


def _read(ledger: Ledger, commit: str) -> tuple[str, Identity, str]:
    """Its first parent, author and message."""
    text = ledger.repo.git.line(
        "rev-list", "-1", "--no-commit-header", "--format=%P%n%an%n%ae%n%B", commit, "--"
    )
    parents, name, email, message = text.split("\n", 3)
    return parents.partition(" ")[0], Identity(name, email), message


def _position(ledger: Ledger) -> str | None:
    return ledger.repo.resolve(f"refs/heads/{ledger.state.started.branch}")
