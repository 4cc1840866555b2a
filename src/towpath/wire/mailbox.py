"""One turn's mailbox, from the agent's side. Calls are files, so they outlast a driver."""

import fcntl
import json
import os
import time
from pathlib import Path

from towpath.wire.mcp import Json

LONGEST_CALL = 200_000
PATIENCE_SECONDS = 30
GLANCE_SECONDS = 0.02
KEPT = {"pending": "The call is kept, and Towpath will deal with it. Go on; repeat it later for its answer."}


def refusal(code: str, message: str, fix: str) -> Json:
    return {"error": {"code": code, "message": message, "fix": fix}}


TOO_LONG = refusal("bad_call", f"A call holds at most {LONGEST_CALL:,} bytes.", "Say it in fewer words.")


class Mailbox:
    """It is the turn's credential: the sandbox shows it to that turn alone, and it goes with the turn."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.calls = path / "calls"
        """All that the agent can write, so no answer is ever written where it could have put a link."""
        self.answers = path / "answers"
        self.catalogue = path / "tools.json"
        """Locked by the driver while it answers."""

    def tools(self) -> list[Json]:
        tools: list[Json] = json.loads(self.catalogue.read_bytes())
        return tools

    def call(self, tool: str, arguments: object) -> Json:
        content = json.dumps({"tool": tool, "arguments": arguments}).encode()
        if len(content) > LONGEST_CALL:
            return TOO_LONG
        name = f"{time.time_ns()}-{os.getpid()}.json"
        put(self.calls / name, content)
        answer, deadline = self.answers / name, time.monotonic() + PATIENCE_SECONDS
        while not answer.exists() and self._is_served() and time.monotonic() < deadline:
            time.sleep(GLANCE_SECONDS)
        return json.loads(answer.read_bytes()) if answer.exists() else KEPT

    def _is_served(self) -> bool:
        with self.catalogue.open("rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False


def put(path: Path, content: bytes) -> None:
    """Whole or not at all."""
    draft = path.with_suffix(".draft")
    draft.write_bytes(content)
    draft.rename(path)
