"""Create a repository on GitHub, and its checkout. Marks on both tell a later try that they are ours."""

import secrets
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from towpath.git import Repository
from towpath.github import GitHub, RepositoryFacts
from towpath.guards import push as guard
from towpath.guards.sending import push
from towpath.model.errors import Refused
from towpath.model.guards import Guards
from towpath.phases.ship import signing

MARK, NAME, ID = "towpath.new-mark", "towpath.new-name", "towpath.new-id"
"""Settings in the checkout."""


@dataclass(frozen=True)
class Founding:
    github: GitHub
    folder: Path
    private: bool
    calling: Callable[[str], object]

    def preview(self) -> RepositoryFacts | None:
        """Refuses what is not ours. Gives the repository, if an earlier try made it."""
        marks = Repository.discover(self.folder).config if (self.folder / ".git").is_dir() else {}
        if (self.folder.exists() or self.folder.is_symlink()) and marks.get(NAME) != self._name:
            fix = "Choose another name, or run this in another folder."
            raise Refused("not_ours", f"{self.folder} exists, and this command did not make it.", fix=fix)
        facts = self.github.find()
        if facts and not (marks and (marks.get(ID) == str(facts.id) or marks[MARK] == facts.description)):
            message = f"{facts.html_url} exists, and this command did not make it."
            raise Refused(
                "not_ours", message, fix=f"Choose another name, or `gh repo clone {facts.full_name}`."
            )
        return facts

    def carry_out(self) -> RepositoryFacts:
        facts = self.preview()
        if not self.folder.exists():
            self._make_checkout()
        repo = Repository.discover(self.folder)
        if not facts:
            self.github.create(repo.config[MARK], private=self.private)
            facts = self.github.facts()
        repo.git("config", ID, str(facts.id))
        if facts.description == repo.config[MARK]:
            self._connect(repo, facts)
            self.github.describe("")
        return facts

    @property
    def _name(self) -> str:
        return f"{self.github.api.host}/{self.github.name}"

    def _make_checkout(self) -> None:
        """Aside, so that no folder of ours ever lacks its mark."""
        with tempfile.TemporaryDirectory(prefix=".towpath-", dir=self.folder.parent) as aside:
            repo = Repository.create(Path(aside, self.folder.name))
            repo.git("config", NAME, self._name)
            repo.git("config", MARK, f"Being set up by Towpath ({secrets.token_hex(8)})")
            tree = repo.write(repo.empty_tree, {"README.md": f"# {self.folder.name}\n".encode()})
            repo.git("reset", "--hard", signing.commit(repo, tree, [], "Initial commit"))
            repo.root.rename(self.folder)

    def _connect(self, repo: Repository, facts: RepositoryFacts) -> None:
        name, policy = facts.default_branch, Guards()
        repo.git("branch", "--move", "--", name)
        for setting, value in {
            "remote.origin.url": facts.clone_url,
            "remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*",
            f"branch.{name}.remote": "origin",
            f"branch.{name}.merge": f"refs/heads/{name}",
        }.items():
            repo.git("config", setting, value)
        refs = {f"refs/heads/{name}": repo.git.line("rev-list", "--max-parents=0", "HEAD", "--")}
        self.calling("git ls-remote origin")
        push(repo, policy, refs, "origin", guard.inspect(repo, policy, refs, "origin"), self.calling)
