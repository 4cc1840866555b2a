"""macOS, with `sandbox-exec`."""

from collections.abc import Sequence
from pathlib import Path

from towpath.sandbox.policy import Policy
from towpath.sandbox.programs import through_shell, works

PROGRAM = "/usr/bin/sandbox-exec"
PREAMBLE = "(version 1)\n(allow default)\n(deny appleevent-send lsopen)"
DEVICES = '(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|ttys[0-9]+|fd/[0-9]+)$"))'


class Seatbelt:
    name = "sandbox-exec"
    unprotected = (
        "Under sandbox-exec a job can still see and signal your other processes, "
        "open your terminals, and ask system services such as the keychain."
    )

    @classmethod
    def probe(cls) -> "Seatbelt | None":
        backend = cls()
        return backend if works(backend.wrap([], Policy({Path("/"): "read"}, {}))) else None

    def wrap(self, argv: Sequence[str], policy: Policy) -> list[str]:
        """The last rule that matches decides. Paths are parameters, so none needs quoting."""
        profile, parameters = [PREAMBLE], []
        for number, (path, access) in enumerate(policy.rules.items()):
            parameters += ["-D", f"P{number}={path}"]
            place = f'(param "P{number}")'
            reading = "deny" if access == "hide" else "allow"
            writing = "allow" if access == "write" else "deny"
            profile += [
                f"({reading} file-read-data (subpath {place}))",
                f"({reading} network-outbound (remote unix-socket (subpath {place})))",
                f"({writing} file-write* (subpath {place}))",
                f"(deny file-write-unlink (literal {place}))",
            ]
        return [PROGRAM, "-p", "\n".join([*profile, DEVICES]), *parameters, *through_shell(argv)]
