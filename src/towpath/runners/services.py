"""The owner's `services` command: a database, say. It runs outside the sandbox, in their checkout."""

import os
import time
from pathlib import Path

from towpath.git.program import without_repository
from towpath.model.config import Command
from towpath.process import Process, Spec
from towpath.runners.site import argv_of
from towpath.workspaces.disk import remove


async def start_services(command: Command, root: Path, directory: Path) -> Process:
    """Once for a run, and again only if what it started cannot still be there."""
    process = Process(directory)
    if process.started:
        process.stop()
        ended = await process.wait()
        uptime = time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
        if ended.ended == "exited" and not ended.status and directory.stat().st_mtime > time.time() - uptime:
            return process
        remove(directory)
    env = without_repository(os.environ)
    process.start(Spec(argv_of(command), root, env, merge_output=True, tied=True, keep_children=True))
    return process
