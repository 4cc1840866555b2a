"""Reading Claude Code's stream of events."""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from towpath.agents import claude_setup
from towpath.agents.base import Invocation, Launch, crashed
from towpath.agents.failures import classify
from towpath.agents.schema import read_result
from towpath.agents.usage import Dollars, Tokens, priced, since, total
from towpath.agents.vendor import Vendor
from towpath.model.turns import Conversation, Failure, Report, Usage


class Block(Struct):
    text: str = ""
    name: str = ""
    input: dict[str, Any] = {}


class CallUsage(Struct):
    input_tokens: Tokens = 0
    output_tokens: Tokens = 0
    cache_creation_input_tokens: Tokens | None = None
    cache_read_input_tokens: Tokens | None = None


class Message(Struct):
    id: str
    model: str
    content: list[Block]
    usage: CallUsage


class ModelUsage(Struct, rename="camel"):
    usd: Dollars = msgspec.field(name="costUSD")
    cost_basis: str = "list"
    input_tokens: Tokens = 0
    output_tokens: Tokens = 0
    cache_creation_input_tokens: Tokens = 0
    cache_read_input_tokens: Tokens = 0


class Denial(Struct):
    tool_name: str
    tool_input: dict[str, Any] = {}


class Limit(Struct, rename="camel"):
    status: str
    resets_at: float | None = None


class System(Struct, tag="system"):
    subtype: str
    session_id: str
    model: str | None = None


class Assistant(Struct, tag="assistant"):
    message: Message


class RateLimit(Struct, tag="rate_limit_event"):
    rate_limit_info: Limit


class Outcome(Struct, tag="result"):
    is_error: bool
    subtype: str
    result: str = ""
    errors: list[str] = []
    terminal_reason: str | None = None
    api_error_status: int | None = None
    structured_output: msgspec.Raw = msgspec.Raw(b"null")
    permission_denials: list[Denial] = []
    conversation_usage: dict[str, ModelUsage] = msgspec.field(name="modelUsage", default={})
    model_usage_since_last_result: dict[str, ModelUsage] | None = None


Event = System | Assistant | RateLimit | Outcome


class ClaudeAdapter(Vendor[Event]):
    enforces_slice = True
    decoder = msgspec.json.Decoder(Event)

    def __init__(self, invocation: Invocation) -> None:
        super().__init__(invocation)
        self.login = claude_setup.login(invocation)
        self.start: System | None = None
        self.calls: dict[str, Usage] = {}
        self.resets_at: float | None = None
        self.outcomes: list[Outcome] = []

    def prepare(self) -> Launch:
        return claude_setup.prepare(self.invocation, self.resumable("claude/*/{}.jsonl"))

    def take(self, event: Event) -> None:
        match event:
            case System(subtype="init"):
                self.start = event
            case Assistant(message):
                self.calls[message.id] = priced(_counters(message.usage), message.model)
                for block in message.content:
                    self.doing(_call(block.name, block.input) or block.text)
            case RateLimit(limit):
                self.resets_at = limit.resets_at if limit.status == "rejected" else None
            case Outcome():
                self.outcomes.append(event)
                self.calls.clear()
                self.finished = True

    def used(self) -> Usage:
        """Exact up to the last result. Streamed calls after it lack most of their output tokens."""
        settled = []
        before = self.total_before(self.start.session_id if self.start else None)
        for outcome in self.outcomes:
            now, added = _total(outcome.conversation_usage), outcome.model_usage_since_last_result
            settled.append(since(before, now) if added is None else _total(added))
            before = now
        return total([*settled, *self.calls.values()])

    def conclude(self, exit_status: int, stderr_tail: str) -> Report:
        last = self.outcomes[-1] if self.outcomes else None
        conversation = None
        if self.start:
            session = self.start.session_id
            so_far = _total(last.conversation_usage) if last else self.total_before(session)
            conversation = Conversation(session, so_far)
        denials = (denial for outcome in self.outcomes for denial in outcome.permission_denials)
        return Report(
            read_result(bytes(last.structured_output)) if last else None,
            self._failure(last) if last else crashed(exit_status, stderr_tail),
            self.used() if self.start or last else Usage(),
            self.start.model if self.start else None,
            conversation,
            tuple(_call(denial.tool_name, denial.tool_input) for denial in denials),
        )

    def _failure(self, outcome: Outcome) -> Failure | None:
        if not outcome.is_error:
            return None
        detail = "\n".join(outcome.errors) or outcome.result or outcome.subtype
        if outcome.subtype == "error_max_budget_usd":
            return Failure("slice", detail)
        if outcome.subtype == "error_max_structured_output_retries":
            return Failure("malformed", detail)
        if outcome.terminal_reason == "prompt_too_long":
            return Failure("overflow", detail)
        failure = classify(detail, outcome.api_error_status)
        return replace(failure, resets_at=self.resets_at) if failure.kind == "limit" else failure


def _call(tool: str, arguments: dict[str, Any]) -> str:
    subject = next((arguments[key] for key in ("command", "file_path", "pattern") if key in arguments), "")
    return f"{tool} {subject}".strip()[:500]


def _counters(usage: CallUsage | ModelUsage, usd: float | None = None) -> Usage:
    written, read = usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0
    return Usage(usd, usage.input_tokens, usage.output_tokens, written, read)


def _total(by_model: dict[str, ModelUsage]) -> Usage:
    """For a model that it does not know, Claude guesses a price. We do not."""
    return total(
        priced(_counters(usage), model) if usage.cost_basis == "unknown" else _counters(usage, usage.usd)
        for model, usage in by_model.items()
    )
