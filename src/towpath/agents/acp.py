"""Agents that speak the Agent Client Protocol, through a bridge that runs as the job."""

import pkgutil
import sys
from pathlib import Path

import msgspec

from towpath.agents import home
from towpath.agents.acp_wire import Denied, Dialect, Ended, Event, Opened, Order, Spent, Update
from towpath.agents.base import Invocation, Launch, crashed
from towpath.agents.permissions import stems
from towpath.agents.schema import read_result, strict
from towpath.agents.usage import is_credible
from towpath.agents.vendor import Vendor
from towpath.model.turns import Conversation, Report, Usage

DIALECTS = {
    "gemini": "towpath.agents.gemini:Gemini",
    "gemini-cli": "towpath.agents.gemini:Gemini",
    "opencode": "towpath.agents.opencode:OpenCode",
    "opencode-ai": "towpath.agents.opencode:OpenCode",
}
PLAIN = "towpath.agents.acp_wire:Dialect"


class AcpAdapter(Vendor[Event]):
    decoder = msgspec.json.Decoder(Event)

    def __init__(self, invocation: Invocation) -> None:
        super().__init__(invocation)
        programs = (Path(word).name.partition("@")[0] for word in invocation.agent.command)
        self.dialect_name = next((DIALECTS[name] for name in programs if name in DIALECTS), PLAIN)
        self.dialect: Dialect = pkgutil.resolve_name(self.dialect_name)()
        self.login = self.dialect.login(invocation)
        self.conversation: Conversation | None = None
        self.model = invocation.agent.model
        self.usage = Usage()
        self.denials: list[str] = []
        self.end: Ended | None = None

    def prepare(self) -> Launch:
        turn = self.invocation
        agent = self.dialect.prepare(turn)
        order = Order(
            argv=agent.argv,
            dialect=self.dialect_name,
            schema=strict(turn.schema),
            session=turn.conversation.id if turn.conversation else None,
            model=turn.agent.model if self.dialect_name == PLAIN else None,
            mcp=turn.mcp,
            read_only=turn.read_only,
            confined=turn.confined,
            declared=stems(turn.commands),
        )
        path = home.write(turn.exchange / "order.json", msgspec.to_builtins(order))
        argv = [sys.executable, "-I", "-m", "towpath.agents.acp_bridge", str(path)]
        return Launch(argv, agent.env, agent.writable, agent.readable)

    def take(self, event: Event) -> None:
        match event:
            case Opened(session, model):
                self.conversation, self.model = Conversation(session), model or self.model
            case Update({"title": str(text)} | {"content": {"text": str(text)}}):
                self.doing(text)
            case Denied(call):
                self.denials.append(call)
            case Spent(usage, model) if is_credible(usage):
                self.usage, self.model = usage, model or self.model
            case Ended():
                self.end, self.finished = event, True

    def used(self) -> Usage:
        return self.usage

    def conclude(self, exit_status: int, stderr_tail: str) -> Report:
        failure = self.end.failure if self.end else crashed(exit_status, stderr_tail)
        result = _last_object(self.end.answer) if self.end else None
        return Report(result, failure, self.usage, self.model, self.conversation, tuple(self.denials))


def _last_object(answer: str) -> object:
    """The last fenced JSON block, whose strings may hold fences of their own, or else the bare answer."""
    pieces = answer.split("```json\n")
    return read_result(pieces[-1].partition("\n```")[0].strip().removesuffix("```"))
