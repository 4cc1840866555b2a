"""A command that must end soon, together with all that it started."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

GRACE_SECONDS = 2


class Said(NamedTuple):
    status: int
    output: str


def briefly(
    argv: Sequence[str], seconds: float, env: Mapping[str, str] | None = None, locks: Sequence[int] = ()
) -> Said:
    """It has no terminal. Its output goes to a file, which a child that lingers cannot hold open on us."""
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                argv,
                cwd="/",
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=locks,
                start_new_session=True,
            )
        except OSError as error:
            return Said(127, f"{error}")
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            return Said(124, f"no answer within {seconds:g} s")
        finally:
            if process.returncode is None:
                _end(process)
        output.seek(0)
        return Said(process.returncode, output.read().decode(errors="replace"))


def _end(process: subprocess.Popen[bytes]) -> None:
    """Gently first, so that git removes its lock files."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(GRACE_SECONDS)
