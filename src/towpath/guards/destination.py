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
    def refs(self) -> dict[str, str] | None:
        """By its own word, since tracking refs may describe another place. None if it does not answer."""
        listings = []
        for url in self.urls:
            done = self.repo.git.run("ls-remote", "--", url, ok=range(256))
            if done.returncode:
                return None
            listings.append(set(done.stdout.decode(errors="replace").splitlines()))
        return {ref: name for name, _, ref in (line.partition("\t") for line in set.intersection(*listings))}

    @property
    def known(self) -> list[str]:
        return sorted(set((self.refs or {}).values()))
