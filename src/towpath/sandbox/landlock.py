"""Linux, where namespaces are not to be had."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from towpath.sandbox.policy import Policy

# The rest of /dev is hidden: root could read every file from the disk's device.
DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")
GAPS = {
    3: "truncate files",
    6: "signal your processes",
    9: "use your ssh-agent, Docker and session-bus sockets",
}
"""Each by the version of Landlock that closed it."""


@dataclass(frozen=True)
class Landlock:
    version: int

    name = "landlock"

    @classmethod
    def probe(cls) -> "Landlock | None":
        from towpath.sandbox.restrict import landlock_version

        # Version 1 forbids every rename between directories, which no package manager survives.
        version = landlock_version()
        return cls(version) if version >= 2 else None

    @property
    def unprotected(self) -> str:
        gaps = "".join(f"{gap}, " for closed, gap in GAPS.items() if self.version < closed)
        return (
            f"Under Landlock a job can still {gaps}list the names in hidden directories, "
            "change the modes and times of your files, and open your terminals and /dev/shm."
        )

    def wrap(self, argv: Sequence[str], policy: Policy) -> list[str]:
        rules = {Path("/dev"): "hide", **{Path("/dev", name): "write" for name in DEVICES}, **policy.rules}
        script = str(Path(__file__).with_name("restrict.py"))
        words = [f"{access}:{path}" for path, access in rules.items()]
        return [sys.executable, "-I", "-S", script, *words, "--", *argv]
