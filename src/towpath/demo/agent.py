"""A `command` agent that follows script.toml. No model is involved."""

import json
import os
import shlex
import sys
import time
import tomllib
from pathlib import Path

PAUSE_SECONDS = 0.6
"""Long enough to follow by eye."""


def main() -> None:
    script = tomllib.loads(Path(__file__).with_name("script.toml").read_text(encoding="utf-8"))
    role, task, attempt = (os.environ.get(f"TOWPATH_{name}") for name in ("ROLE", "TASK", "ATTEMPT"))
    turn = script.get(role or "", {}).get(task or "run", {}).get(attempt or "1", {"result": {"findings": []}})
    print("following the script", flush=True)
    time.sleep(PAUSE_SECONDS)
    for name, text in turn.get("files", {}).items():
        Path(name).write_text(text, encoding="utf-8")
    python = json.dumps(shlex.quote(sys.executable))[1:-1]
    result = json.dumps(turn["result"]).replace("PYTHON", python)
    Path(os.environ["TOWPATH_RESULT"]).write_text(result, encoding="utf-8")
    Path(os.environ["TOWPATH_USAGE"]).write_text('{"usd": 0}', encoding="utf-8")


if __name__ == "__main__":
    main()
