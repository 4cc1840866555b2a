"""Where a push goes, and what is there."""

import re
from functools import cached_property

from towpath.git import Repository


class Destination:
    def __init__(self, repo: Repository, remote: str) -> None:
        """`remote` is a name, a URL or a path."""
        self.repo, self.remote = repo, remote

    @cached_property
    def urls(self) -> list[str]:
        done = self.repo.git.run("remote", "get-url", "--push", "--all", "--", self.remote, ok=(0, 2))
        return done.stdout.decode(errors="replace").splitlines() or [self.remote]

    @property
    def address(self) -> str:
        """Without the password that a URL may hold."""
        return " ".join(re.sub(r"(?<=://)[^/]*@", "", url) for url in self.urls)

    @cached_property
    def refs(self) -> dict[str, str]:
        """By its own word, as tracking refs may describe another place. If it is silent, nothing is known."""
        first, *others = map(self._listing, self.urls)
        return {ref: name for ref, name in first.items() if all(each.get(ref) == name for each in others)}

    @property
    def known(self) -> list[str]:
        return sorted(set(self.refs.values()))

    def _listing(self, url: str) -> dict[str, str]:
        done = self.repo.git.run("ls-remote", "--", url, ok=range(256))
        lines = done.stdout.decode(errors="replace").splitlines() if done.returncode == 0 else []
        return {ref: name for name, _, ref in (line.partition("\t") for line in lines)}
