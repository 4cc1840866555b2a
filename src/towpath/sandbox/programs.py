"""What the backends that are programs have in common."""

import subprocess
from collections.abc import Sequence


def through_shell(argv: Sequence[str]) -> list[str]:
    """So that a missing program exits 127, and not with a status of the sandbox's own."""
    return ["/bin/sh", "-c", 'exec "$@"', "sh", *argv]


def works(wrapper: Sequence[str]) -> bool:
    try:
        trial = subprocess.run(
            [*wrapper, "/bin/sh", "-c", ":"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={},
            timeout=10,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return trial.returncode == 0
