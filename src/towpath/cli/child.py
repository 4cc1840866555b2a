"""Run one of our commands as a process apart, for a caller that cannot lend a run its own."""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from towpath.model.errors import Refused

COMMAND = (sys.executable, "-Pm", "towpath")


def call(
    folder: Path, command: str, *words: str | None, flags: Mapping[str, object] = {}, input: str = ""
) -> dict[str, Any]:
    """Its JSON. No word can pass for a flag; None and False are left out."""
    given = {name: value for name, value in flags.items() if value is not None and value is not False}
    options = (f"--{name}" if value is True else f"--{name}={value}" for name, value in given.items())
    argv = [*COMMAND, command, "--json", *options, "--", *(word for word in words if word is not None)]
    try:
        done = subprocess.run(argv, cwd=folder, input=input.encode(errors="replace"), capture_output=True)
        answer: dict[str, Any] = json.loads(done.stdout)
    except (OSError, ValueError) as error:
        fix = "Check the folder, and give a very long text as a file."
        raise Refused("system_error", f"The command gave no answer: {error}", fix=fix) from error
    return answer
