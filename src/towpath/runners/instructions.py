"""Keep a turn from loading instructions, settings or hooks that another turn wrote."""

from functools import lru_cache

from towpath.agents import INSTRUCTIONS
from towpath.git import Identity, Repository
from towpath.project.globs import covers


def role_identity(role: str) -> Identity:
    return Identity(f"Towpath {role}", f"{role}@towpath.invalid")


def planted(repo: Repository, trusted: str, commit: str) -> list[str]:
    """The instruction files that are no longer as the owner left them."""
    changes = repo.changes(trusted, commit) if commit != trusted else ()
    return [change.path for change in changes if _instructs(change.path)]


@lru_cache(maxsize=65_536)
def _instructs(path: str) -> bool:
    """Every turn asks it of every file that the run has changed."""
    return covers(INSTRUCTIONS, path)


class Mask:
    """A commit as a turn sees it, with the owner's instruction files in place of planted ones."""

    def __init__(self, repo: Repository, trusted: str, commit: str) -> None:
        self.repo, self.real, self.shown = repo, commit, commit
        if paths := planted(repo, trusted, commit):
            self.shown = self._on(commit, repo.graft(commit, trusted, paths))

    def lift(self, left: str) -> str:
        """The tree that a turn would have left, had it seen the real commit. In a clash, its edit wins."""
        if self.shown == self.real:
            return left
        merged = self.repo.merge(self.shown, self.real, self._on(self.shown, left))
        return self.repo.graft(merged.tree, left, merged.conflicts)

    def _on(self, parent: str, tree: str) -> str:
        return self.repo.commit(tree, [parent], "Show the owner's instructions", role_identity("runner"))
