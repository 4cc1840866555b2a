"""A scripted model on loopback, which all four agent programs can talk to.

def script(request):
    return Shell("echo hi > hi.txt") if request.step == 0 else Result({"summary": "Said hi."})

with ModelServer(script) as server:
    ...
"""

import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT, OUTPUT, CACHE_READ, CACHE_WRITE = 1000, 100, 400, 200
"""What each scripted reply uses. Only the Anthropic protocol has cache writes."""


@dataclass
class Request:
    prompt: str
    """The user's last prompt, with whatever the program wrapped around it."""
    outputs: list[str]
    """What the tools returned since that prompt."""
    text: str
    """Every string that was sent: instructions, tools and earlier turns too."""
    model: str
    headers: dict
    body: dict

    @property
    def step(self):
        return len(self.outputs)


@dataclass
class Shell:
    command: str


@dataclass
class Write:
    """Write a file with the program's own editing tool."""

    path: str
    content: str


@dataclass
class Call:
    """Call a tool by the name that one program has for it."""

    name: str
    arguments: dict
    namespace: str | None = None


@dataclass
class Result:
    value: dict


@dataclass
class Say:
    text: str


@dataclass
class Error:
    status: int
    headers: dict = field(default_factory=dict)
    detail: dict = field(default_factory=dict)
    """Fields of the body's error object."""


@dataclass
class Overflow:
    """The vendor's own way to say that the conversation is too long."""


@dataclass
class UsageLimit:
    """The vendor's own way to say that a subscription is used up."""

    resets_at: int


def steps(*replies):
    """A script that gives these replies in turn, and then the last one again."""
    return lambda request: replies[min(request.step, len(replies) - 1)]


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(strings, value)))
    return value if isinstance(value, str) else ""


def with_nulls(value, schema):
    """As a model under a strict schema writes it: null for what the script left out."""
    for choice in schema.get("anyOf", [schema]):
        if isinstance(value, dict) and "properties" in choice:
            return value | {
                key: with_nulls(value.get(key), item) for key, item in choice["properties"].items()
            }
        if isinstance(value, list) and "items" in choice:
            return [with_nulls(item, choice["items"]) for item in value]
    return value


def fresh_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


class Anthropic:
    def said(self, body):
        """Yields (is it a tool's output, text) for each thing that the model was told."""
        for message in body["messages"]:
            if message["role"] == "user":
                blocks = message["content"] if isinstance(message["content"], list) else []
                outputs = [block for block in blocks if block["type"] == "tool_result"]
                yield from ((True, strings(block.get("content"))) for block in outputs)
                if not outputs:
                    yield False, strings(message["content"])

    def translate(self, reply, body):
        match reply:
            case Shell(command):
                return Call("Bash", {"command": command})
            case Write(path, content):
                return Call("Write", {"file_path": path, "content": content})
            case Result(value):
                tool = next(tool for tool in body["tools"] if tool["name"] == "StructuredOutput")
                return Call("StructuredOutput", with_nulls(value, tool["input_schema"]))
            case Overflow():
                message = "prompt is too long: 250000 tokens > 200000 maximum"
                return Error(400, detail={"type": "invalid_request_error", "message": message})
            case UsageLimit(resets_at):
                limit = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
                headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
                return Error(429, headers, {"type": "rate_limit_error"})
        return reply

    def events(self, reply, model):
        if isinstance(reply, Say):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
        else:
            block = {"type": "tool_use", "id": fresh_id("toolu"), "name": reply.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        usage = {
            "input_tokens": INPUT,
            "output_tokens": 1,
            "cache_read_input_tokens": CACHE_READ,
            "cache_creation_input_tokens": CACHE_WRITE,
        }
        message = {"id": fresh_id("msg"), "type": "message", "role": "assistant", "model": model}
        stop = {"stop_reason": "end_turn" if isinstance(reply, Say) else "tool_use"}
        return [
            {"type": "message_start", "message": message | {"content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT}},
            {"type": "message_stop"},
        ]


class Responses:
    def said(self, body):
        for item in body["input"]:
            if item.get("type", "").endswith("_call_output"):
                yield True, strings(item["output"])
            elif item.get("role") == "user":
                yield False, strings(item["content"])

    def translate(self, reply, body):
        match reply:
            case Shell(command):
                return Call("exec_command", {"cmd": command})
            case Write(path, content):
                lines = "".join(f"+{line}\n" for line in content.splitlines())
                patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch"
                return Call("exec_command", {"cmd": f"apply_patch <<'PATCH'\n{patch}\nPATCH"})
            case Result(value):
                return Say(json.dumps(with_nulls(value, body["text"]["format"]["schema"])))
            case UsageLimit(resets_at):
                headers = {"x-codex-primary-used-percent": 100, "x-codex-primary-reset-at": resets_at}
                return Error(429, headers, {"type": "usage_limit_reached", "resets_at": resets_at})
        return reply

    def events(self, reply, model):
        response = {"id": fresh_id("resp")}
        if isinstance(reply, Overflow):
            error = {"code": "context_length_exceeded", "message": "Your input exceeds the context window."}
            return [{"type": "response.failed", "response": response | {"error": error}}]
        if isinstance(reply, Say):
            content = [{"type": "output_text", "text": reply.text}]
            item = {"type": "message", "role": "assistant", "id": fresh_id("msg"), "content": content}
        else:
            item = {"type": "function_call", "call_id": fresh_id("call"), "name": reply.name}
            item |= {"arguments": json.dumps(reply.arguments), "namespace": reply.namespace}
        usage = {
            "input_tokens": INPUT + CACHE_READ,
            "input_tokens_details": {"cached_tokens": CACHE_READ},
            "output_tokens": OUTPUT,
            "total_tokens": INPUT + CACHE_READ + OUTPUT,
        }
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]


def fenced(value):
    return Say(f"Here is the result.\n\n```json\n{json.dumps(value, indent=2)}\n```")


class ChatCompletions:
    def said(self, body):
        for message in body["messages"]:
            if message["role"] in ("user", "tool"):
                yield message["role"] == "tool", strings(message["content"])

    def translate(self, reply, body):
        match reply:
            case Shell(command):
                return Call("bash", {"command": command, "description": "Run a command"})
            case Write(path, content):
                return Call("write", {"filePath": path, "content": content})
            case Result(value):
                return fenced(value)
            case Overflow():
                message = "This model's maximum context length is 200000 tokens."
                return Error(400, detail={"code": "context_length_exceeded", "message": message})
            case UsageLimit():
                return Error(429)
        return reply

    def events(self, reply, model):
        if isinstance(reply, Say):
            delta, finish = {"content": reply.text}, "stop"
        else:
            function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
            call = {"index": 0, "id": fresh_id("call"), "type": "function", "function": function}
            delta, finish = {"tool_calls": [call]}, "tool_calls"
        usage = {
            "prompt_tokens": INPUT + CACHE_READ,
            "prompt_tokens_details": {"cached_tokens": CACHE_READ},
            "completion_tokens": OUTPUT,
        }
        choice = {"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": finish}
        return [{"id": fresh_id("chat"), "model": model, "choices": [choice], "usage": usage}]


class Gemini:
    def said(self, body):
        for content in body["contents"]:
            if content["role"] == "user":
                for part in content["parts"]:
                    if "functionResponse" in part:
                        yield True, strings(part["functionResponse"]["response"])
                if texts := [part["text"] for part in content["parts"] if "text" in part]:
                    yield False, strings(texts)

    def translate(self, reply, body):
        match reply:
            case Shell(command):
                return Call("run_shell_command", {"command": command})
            case Write(path, content):
                return Call("write_file", {"file_path": path, "content": content})
            case Result(value):
                return fenced(value)
            case Overflow():
                message = "The input token count (2000000) exceeds the maximum number of tokens allowed."
                return Error(400, detail={"status": "INVALID_ARGUMENT", "message": message})
            case UsageLimit():
                return Error(429)
        return reply

    def events(self, reply, model):
        if isinstance(reply, Say):
            part = {"text": reply.text}
        else:
            part = {"functionCall": {"name": reply.name, "args": reply.arguments}}
        usage = {
            "promptTokenCount": INPUT + CACHE_READ,
            "cachedContentTokenCount": CACHE_READ,
            "candidatesTokenCount": OUTPUT,
            "totalTokenCount": INPUT + CACHE_READ + OUTPUT,
        }
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return [{"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}]


PROTOCOLS = {
    "/messages": Anthropic(),
    "/responses": Responses(),
    "/chat/completions": ChatCompletions(),
    ":streamGenerateContent": Gemini(),
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        if path in self.server.pages:
            return self.send(200, {}, "application/json", json.dumps(self.server.pages[path]))
        protocol = next((PROTOCOLS[ending] for ending in PROTOCOLS if path.endswith(ending)), None)
        if protocol is None:
            return self.send_error(404)
        request = self.understand(protocol, path, json.loads(sent))
        reply = protocol.translate(self.server.reply_to(request), request.body)
        if isinstance(reply, Error):
            error = {"message": self.responses.get(reply.status, ("Error",))[0]}
            if isinstance(protocol, Gemini):
                error["code"] = reply.status
            body = json.dumps({"type": "error", "error": error | reply.detail})
            return self.send(reply.status, reply.headers, "application/json", body)
        stream = "".join(
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in protocol.events(reply, request.model)
        )
        return self.send(200, {}, "text/event-stream", stream)

    def understand(self, protocol, path, body):
        prompt, outputs = "", []
        for is_output, text in protocol.said(body):
            prompt, outputs = (prompt, [*outputs, text]) if is_output else (text, [])
        model = body.get("model") or path.rpartition("/")[2].partition(":")[0]
        headers = {name.lower(): value for name, value in self.headers.items()}
        return Request(prompt, outputs, strings(body), model, headers, body)

    def send(self, status, headers, content_type, text):
        self.send_response(status)
        for name, value in (headers | {"content-type": content_type}).items():
            self.send_header(name, str(value))
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    """`script` runs on the server's threads. What it raises is raised again when the `with` ends."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.pages = {}
        """Fixed JSON answers by path, such as a token endpoint's."""
        self.faults = []

    def reply_to(self, request):
        if not {"tools", "input"} & request.body.keys():  # a title or a summary, asked for on the side
            return Say("Scripted.")
        self.requests.append(request)
        try:
            return self.script(request)
        except Exception as fault:
            self.faults.append(fault)
            return Error(400)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self.faults:
            raise self.faults[0]
