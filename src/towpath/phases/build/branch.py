"""The run's branch follows the journal's list of entries, and takes in what the owner commits to it."""

import re

from towpath.engine.ledger import Ledger
from towpath.model.events import BranchRebuilt, EntryAdded, RunEvent
from towpath.model.evidence import Entry
from towpath.phases.build.history import OwnersMove, read, replayed


def add(ledger: Ledger, onto: str, entry: Entry, why: str, *together: RunEvent) -> bool:
    """Put a commit of our own on top, unless the tip is no longer the one that it was made on."""
    with ledger.exclusive() as state:
        if state.tip != onto:
            return False
        ledger.record(EntryAdded(entry, why), *together)
    move(ledger)
    return True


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
        ours_rewritten = any(re.search(r"(?m)^Towpath-Task: ", read(ledger, each).message) for each in theirs)
        if ours_rewritten or not theirs or not repo.is_ancestor(state.started.base, at):
            name = state.started.branch
            fix = f"Keep it with `git branch -m {name} mine`, then `towpath resume {state.id}`."
            raise OwnersMove("branch_rewritten", f"{name} no longer holds this run's commits.", fix=fix)
        seen = [entry for entry in state.entries if entry.commit in chain or entry.is_owners]
        unseen = [entry for entry in state.entries if entry not in seen]
        entries = tuple(replayed(ledger, [*seen, *map(Entry, theirs), *unseen]))
        ledger.record(BranchRebuilt(entries, "the owner committed to the branch", tuple(theirs)))
    return True


def _position(ledger: Ledger) -> str | None:
    return ledger.repo.resolve(f"refs/heads/{ledger.state.started.branch}")
