"""Reading Codex. Its events count tokens only when a turn succeeds, so we read its rollout files too."""

import re
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from towpath.agents import codex_setup
from towpath.agents.base import Invocation, Launch, crashed
from towpath.agents.failures import classify
from towpath.agents.files import UNREADABLE, Logs
from towpath.agents.schema import read_result
from towpath.agents.usage import Tokens, priced, since, total
from towpath.agents.vendor import Vendor
from towpath.model.turns import Conversation, Failure, Report, Usage

REFUSAL = re.compile(r'exec_command failed: CreateProcess \{ message: "Rejected|patch rejected')
"""In Codex's words: what a command prints comes after a header, so it cannot match."""


class Counts(Struct):
    input_tokens: Tokens = 0
    cached_input_tokens: Tokens = 0
    cache_write_input_tokens: Tokens = 0
    output_tokens: Tokens = 0

    def cost(self, model: str | None) -> Usage:
        written, read = self.cache_write_input_tokens, self.cached_input_tokens
        fresh = max(self.input_tokens - written - read, 0)
        return priced(Usage(None, fresh, self.output_tokens, written, read), model)


class Change(Struct):
    path: str


class Item(Struct):
    type: str
    text: str = ""
    command: str = ""
    tool: str = ""
    changes: list[Change] = []

    def __str__(self) -> str:
        edits = "".join(f"Edit {change.path} " for change in self.changes)
        return (self.command or edits.strip() or self.tool or self.text)[:500]


class Error(Struct):
    message: str


class Event(Struct):
    type: str
    thread_id: str | None = None
    item: Item | None = None
    usage: Counts | None = None
    error: Error | None = None


class Window(Struct):
    used_percent: float
    resets_at: float | None = None


class Limits(Struct):
    primary: Window | None = None
    secondary: Window | None = None


class Payload(Struct):
    type: str = ""
    output: str = ""
    model: str | None = None
    session_id: str = ""
    response_id: str = ""
    usage: Counts | None = None
    rate_limits: Limits | None = None


class RolloutLine(Struct):
    type: str
    payload: Payload


class CodexAdapter(Vendor[Event]):
    decoder = msgspec.json.Decoder(Event)

    def __init__(self, invocation: Invocation) -> None:
        super().__init__(invocation)
        self.login = codex_setup.login(invocation)
        self.thread: str | None = None
        self.model = invocation.agent.model
        self.answer = ""
        self.items = 0
        self.denials: list[str] = []
        self.end: Event | None = None
        self.rollouts = Logs()
        self.calls: dict[str, Usage] = {}
        self.limits = Limits()

    def prepare(self) -> Launch:
        return codex_setup.prepare(self.invocation, self.resumable("codex/*/*/*/rollout-*-{}.jsonl"))

    def take(self, event: Event) -> None:
        if event.type == "thread.started":
            self.thread = event.thread_id
        elif event.type in ("turn.completed", "turn.failed"):
            self.end, self.finished = event, True
        elif event.item and event.item.type != "error":
            self.items += 1
            self.doing(str(event.item))
            if event.item.type == "agent_message":
                self.answer = event.item.text

    def used(self) -> Usage:
        so_far = self._conversation_total()
        return since(self.total_before(self.thread), so_far) if so_far else self._uncounted()

    def conclude(self, exit_status: int, stderr_tail: str) -> Report:
        usage = self.used()
        failure = self._failure(self.end) if self.end else crashed(exit_status, stderr_tail)
        if not self.thread and (refusal := classify(stderr_tail)).kind == "login":
            failure = refusal
        so_far = self._conversation_total() or self.total_before(self.thread)
        conversation = Conversation(self.thread, so_far) if self.thread else None
        result = None if failure else read_result(self.answer)
        return Report(result, failure, usage, self.model, conversation, tuple(self.denials))

    def _failure(self, end: Event) -> Failure | None:
        if end.type == "turn.completed":
            return None
        failure = classify(end.error.message if end.error else "")
        windows = filter(None, (self.limits.primary, self.limits.secondary))
        resets = [window.resets_at for window in windows if window.resets_at and window.used_percent >= 100]
        return replace(failure, resets_at=max(resets, default=None)) if failure.kind == "limit" else failure

    def _uncounted(self) -> Usage:
        """With nothing on record, the cost is known only if the model has not spoken."""
        return Usage() if self.items or not self.thread else Usage(usd=0.0)

    def _conversation_total(self) -> Usage | None:
        """Over the thread's earlier turns and its subagents too."""
        if self.thread:
            for line in self.rollouts.new_lines(self.invocation.memory.glob("codex/*/*/*/*.jsonl")):
                with suppress(*UNREADABLE):
                    self._note(msgspec.json.decode(line, type=RolloutLine))
        if self.calls:
            return total(self.calls.values())
        return self.end.usage.cost(self.model) if self.end and self.end.usage else None

    def _note(self, line: RolloutLine) -> None:
        payload = line.payload
        self.limits = payload.rate_limits or self.limits
        if payload.type == "task_started":
            self.denials.clear()
        if payload.type.endswith("_call_output") and REFUSAL.match(payload.output):
            self.denials.append(payload.output[:500])
        if line.type == "turn_context":
            self.model = self.invocation.agent.model or payload.model
        if line.type == "token_usage_record" and payload.usage and payload.session_id == self.thread:
            self.calls[payload.response_id] = payload.usage.cost(payload.model or self.model)
