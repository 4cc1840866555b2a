"""Hold off idle sleep while there is work."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def stay_awake() -> Iterator[None]:
    """Does nothing where the system has no way to ask, or refuses.

    The inhibitor lasts as long as a `cat` of a pipe that only we hold, so it cannot outlive us.
    With no terminal in its session, it has nowhere to ask for a password.
    """
    if sys.platform == "darwin":
        inhibitor = ["caffeinate", "-i"]
    else:
        inhibitor = ["systemd-inhibit", "--what=idle", "--who=Towpath", "--why=A run is in progress"]
    with ExitStack() as stack:
        with suppress(OSError):
            holder = subprocess.Popen(
                [*inhibitor, "cat"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=os.sep,
                start_new_session=True,
            )
            stack.enter_context(holder)
            stack.callback(holder.kill)
        yield
