"""A turn's tools, inside its sandbox: `MAILBOX --mcp`, `MAILBOX TOOL [JSON | -]`, or `MAILBOX` to list."""

import json
import sys
from pathlib import Path

from towpath.wire.mailbox import Mailbox, refusal
from towpath.wire.mcp import Json, Server


def main(mailbox: Mailbox, words: list[str]) -> int:
    if words == ["--mcp"]:
        Server(mailbox.tools(), mailbox.call).serve(sys.stdin.buffer)
        return 0
    try:
        answer = _answer(mailbox, words)
    except OSError as error:
        message = f"That mailbox is not this turn's, or its turn is over ({error.strerror})."
        answer = refusal("not_your_turn", message, 'Call "$TOWPATH_TOOL" as this turn was given it.')
    except (ValueError, RecursionError) as error:
        fix = """Give one JSON object, as in "$TOWPATH_TOOL" run_check '{"name": "test"}'."""
        answer = refusal("bad_call", f"The arguments cannot be read: {error}.", fix)
    print(json.dumps({"version": 1, **answer}))
    if "error" not in answer:
        return 0
    return 2 if answer["error"]["code"].startswith(("bad_", "no_")) else 3


def _answer(mailbox: Mailbox, words: list[str]) -> Json:
    match words:
        case [] | ["--help" | "-h"]:
            return {"tools": mailbox.tools()}
        case [tool]:
            return mailbox.call(tool, {})
        case [tool, given]:
            return mailbox.call(tool, json.loads(sys.stdin.buffer.read() if given == "-" else given))
    raise ValueError("there are too many words")


if __name__ == "__main__":
    sys.exit(main(Mailbox(Path(sys.argv[1])), sys.argv[2:]))
