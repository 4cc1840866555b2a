"""A Model Context Protocol server for tools: JSON-RPC, one message a line."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from towpath import __version__

Json = dict[str, Any]
Caller = Callable[[str, Json], Json]
"""From a tool's name and arguments to its answer. A refusal has the key `error`."""

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
"""Those of the protocol that we speak, newest first."""
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602


class Server:
    def __init__(self, tools: Sequence[Mapping[str, Any]], call: Caller) -> None:
        """Each tool has a `name`, a `description` and an `inputSchema`."""
        self.tools, self.call = tools, call

    def serve(self, lines: Iterable[bytes]) -> None:
        """Replies go to stdout."""
        for line in filter(bytes.strip, lines):
            if reply := self.reply_to(line):
                sys.stdout.write(json.dumps({"jsonrpc": "2.0", **reply}) + "\n")
                sys.stdout.flush()

    def reply_to(self, line: bytes) -> Json | None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return {"id": None, **_error(PARSE_ERROR, "That is not JSON.")}
        match message:
            case {"id": number, "method": str(method)}:
                return {"id": number, **self._outcome(method, message.get("params"))}
            case {"method": _} | {"result": _} | {"error": _}:  # A notification, or a reply.
                return None
        return {"id": None, **_error(INVALID_REQUEST, "That is not a request.")}

    def _outcome(self, method: str, params: Any) -> Json:
        match method, params:
            case "initialize", {"protocolVersion": wanted}:
                version = wanted if wanted in VERSIONS else VERSIONS[0]
                about = {"name": "towpath", "version": __version__}
                return _result(protocolVersion=version, capabilities={"tools": {}}, serverInfo=about)
            case "ping", _:
                return _result()
            case "tools/list", _:
                return _result(tools=self.tools)
            case "tools/call", {"name": name} if any(tool["name"] == name for tool in self.tools):
                answer = self.call(name, params.get("arguments") or {})
                text = json.dumps(answer, ensure_ascii=False)
                return _result(content=[{"type": "text", "text": text}], isError="error" in answer)
            case "initialize" | "tools/call", _:
                return _error(INVALID_PARAMS, f"The parameters of {method} name nothing that is known here.")
        return _error(NO_METHOD, f"There is no method {method}.")


def _result(**fields: object) -> Json:
    return {"result": fields}


def _error(code: int, message: str) -> Json:
    return {"error": {"code": code, "message": message}}
