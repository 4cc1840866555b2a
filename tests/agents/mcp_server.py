"""An MCP server with one tool. It leaves the value of NOTES_TOKEN in the file that it is given."""

import json
import os
import sys
from pathlib import Path

Path(sys.argv[1]).write_text(os.environ.get("NOTES_TOKEN", ""))
ANSWERS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "notes", "version": "1"},
    },
    "tools/list": {
        "tools": [{"name": "recall", "description": "Recall.", "inputSchema": {"type": "object"}}]
    },
    "tools/call": {"content": [{"type": "text", "text": "a remembered note"}]},
}
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        answer = ANSWERS.get(request["method"])
        reply = {"result": answer} if answer else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
