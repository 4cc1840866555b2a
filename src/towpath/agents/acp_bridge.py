"""One prompt to an ACP agent: the prompt on stdin, events as JSON lines on stdout."""

import asyncio
import json
import os
import pkgutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from acp import PROTOCOL_VERSION, RequestError, spawn_stdio_transport
from acp.connection import Connection

from towpath.agents.acp_meter import Meter
from towpath.agents.acp_wire import Denied, Dialect, Ended, Event, Opened, Order, Spent, Update
from towpath.agents.failures import classify
from towpath.agents.permissions import inside, may_run
from towpath.model.turns import Failure

Json = dict[str, Any]
AUTH_REQUIRED = -32000
ASK_FOR_RESULT = """

End your last message with your result: one JSON object in a ```json fence, which fits this JSON Schema.
Write null for what does not apply.

"""


def emit(event: Event) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(event) + b"\n")
    sys.stdout.buffer.flush()


class Bridge:
    def __init__(self, order: Order) -> None:
        self.order = order
        self.dialect: Dialect = pkgutil.resolve_name(order.dialect)()
        self.meter = Meter(self.dialect)
        self.prompted = False
        self.answer = ""
        self.tool_calls: dict[str, Json] = {}

    async def run(self, prompt: str) -> None:
        self.dialect.tidy()
        async with (
            spawn_stdio_transport(*self.order.argv, env=os.environ, limit=2**26) as (reader, writer, _),
            Connection(self.handle, writer, reader) as agent,
        ):
            try:
                failure = await self.converse(agent, prompt)
            except RequestError as error:
                detail = f"{error} {json.dumps(error.data) if error.data else ''}".strip()
                failure = classify(detail, 401 if error.code == AUTH_REQUIRED else error.code)
            self.tell_usage()
            emit(Ended(self.answer, failure))

    async def converse(self, agent: Connection, prompt: str) -> Failure | None:
        session = await self.open(agent)
        self.meter.start()
        self.prompted = True
        text = prompt + ASK_FOR_RESULT + json.dumps(self.order.schema)
        request = {"sessionId": session, "prompt": [{"type": "text", "text": text}]}
        reply = asyncio.create_task(agent.send_request("session/prompt", request))
        while not (await asyncio.wait([reply], timeout=0.25))[0]:
            self.tell_usage()
            if failure := self.dialect.stuck():
                reply.cancel()
                return failure
        self.meter.note_reply(reply.result().get("usage"))
        match reply.result()["stopReason"]:
            case "end_turn":
                return None
            case reason:
                return Failure("overflow" if reason == "max_tokens" else "crash", f"It stopped: {reason}")

    async def open(self, agent: Connection) -> str:
        await agent.send_request(
            "initialize", {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}}
        )
        place = {"cwd": str(Path.cwd()), "mcpServers": self.servers()}
        opened: Json = {}
        if self.order.session:
            with suppress(RequestError):
                earlier = {"sessionId": self.order.session}
                opened = (await agent.send_request("session/load", place | earlier) or {}) | earlier
                self.meter.resumed = True
        opened = opened or await agent.send_request("session/new", place)
        session: str = opened["sessionId"]
        options = opened.get("configOptions") or ()
        choice: Json = next((option for option in options if option.get("category") == "model"), {})
        if self.order.model:
            setting = {"sessionId": session, "configId": choice.get("id", "model"), "value": self.order.model}
            await agent.send_request("session/set_config_option", setting)
        self.meter.model = self.order.model or choice.get("currentValue")
        emit(Opened(session, self.meter.model))
        return session

    def servers(self) -> list[Json]:
        return [
            {"name": name, "type": "http", "url": server.url, "headers": []}
            if server.url
            else {
                "name": name,
                "command": server.command[0],
                "args": server.command[1:],
                "env": [{"name": key, "value": os.environ[key]} for key in server.env if key in os.environ],
            }
            for name, server in self.order.mcp.items()
        ]

    def tell_usage(self) -> None:
        if change := self.meter.change():
            emit(Spent(change, self.meter.model))

    async def handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        if method == "session/request_permission":
            return {"outcome": self.decide(params["toolCall"], params["options"])}
        if not is_notification:
            raise RequestError.method_not_found(method)
        if method == "session/update" and self.prompted:  # a loaded session first replays its history
            self.note(params["update"])
        return None

    def note(self, update: Json) -> None:
        match update:
            case {"sessionUpdate": "available_commands_update"}:
                return
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                self.answer += text
            case {"sessionUpdate": "tool_call", "toolCallId": call}:
                self.answer = ""
                self.tool_calls[call] = update
            case {"sessionUpdate": "usage_update", "cost": {"currency": "USD", "amount": amount}}:
                self.meter.note_cost(amount)
        self.meter.spoke = True
        emit(Update(update))

    def decide(self, call: Json, options: list[Json]) -> Json:
        call = self.tool_calls.get(call["toolCallId"], {}) | call
        allowed = self.allows(call)
        if not allowed:
            emit(Denied(f"{call.get('kind', 'other')} {call.get('title', '')}"[:500]))
        ids = {option["kind"]: option["optionId"] for option in options}
        verb = "allow" if allowed else "reject"
        chosen = ids.get(f"{verb}_once") or ids.get(f"{verb}_always")
        return {"outcome": "selected", "optionId": chosen} if chosen else {"outcome": "cancelled"}

    def allows(self, call: Json) -> bool:
        order, kind = self.order, call.get("kind")
        if kind in ("edit", "delete", "move"):
            paths = [location["path"] for location in call.get("locations") or ()]
            contained = bool(paths) and all(inside(path, Path.cwd()) for path in paths)
            return not order.read_only and (order.confined or contained)
        if kind == "execute" and not order.confined:
            command = (call.get("rawInput") or {}).get("command") or call.get("title", "")
            return not order.read_only and may_run(str(command), order.declared, Path.cwd())
        return order.confined or kind in ("read", "search", "think")


if __name__ == "__main__":
    bridge = Bridge(msgspec.json.decode(Path(sys.argv[1]).read_bytes(), type=Order))
    try:
        asyncio.run(bridge.run(sys.stdin.buffer.read().decode(errors="replace")))
    except OSError as error:
        sys.exit(f"{bridge.order.argv[0]}: {error}")
