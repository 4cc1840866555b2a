"""Git calls that leave the machine. Each ends by its deadline, and never prompts."""

import os
import shlex
from dataclasses import dataclass

from towpath.git.program import SETTINGS, VARIABLES, without_repository
from towpath.model.errors import Refused
from towpath.process.brief import briefly
from towpath.views import one_line


@dataclass(frozen=True)
class Remote:
    place: str
    """A URL, or a remote's name in `folder`."""
    seconds: float
    folder: str = "/"

    def ask(self, verb: str, options: list[str], *refs: str) -> str:
        settings = [word for setting in SETTINGS for word in ("-c", setting)]
        argv = ["git", "-C", self.folder, *settings, verb, *options, "--", self.place, *refs]
        done = briefly(argv, self.seconds, without_repository(os.environ) | VARIABLES)
        if done.status:
            probe = shlex.join(["git", "-C", self.folder, "ls-remote", self.place, "HEAD"])
            message = f"git {verb} {self.place} failed: {one_line(done.output)}"
            raise Refused("upgrade_unreachable", message, fix=f"{probe} && towpath upgrade")
        return done.output

    def refs(self, name: str) -> dict[str, str]:
        """The commit of the `branch`, the `tag` and the `head` with this name, for those that exist."""
        kinds = {
            name: "head",
            f"refs/heads/{name}": "branch",
            f"refs/tags/{name}": "tag",
            f"refs/tags/{name}^{{}}": "tag",
        }
        lines = (line.partition("\t") for line in self.ask("ls-remote", [], *kinds).splitlines())
        return {kinds[ref]: commit for commit, _, ref in lines if ref in kinds}
