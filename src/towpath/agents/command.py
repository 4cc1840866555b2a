"""Any program as an agent: the prompt on stdin, the result and the usage in files."""

import time
from typing import Literal

import msgspec

from towpath.agents.base import Adapter, Invocation, Launch, crashed
from towpath.agents.files import UNREADABLE, read_small
from towpath.agents.schema import recordable
from towpath.agents.usage import Dollars, Tokens
from towpath.model.turns import Failure, Report, Usage

QUIET_SECONDS = 7
VERDICT_QUIET_SECONDS = 60
"""How long a whole result stands, with nothing printed, before it is taken for the program's last word."""


class UsageFile(msgspec.Struct):
    usd: Dollars | None = None
    input: Tokens = 0
    output: Tokens = 0
    cache_write: Tokens = 0
    cache_read: Tokens = 0


class FailureFile(msgspec.Struct):
    kind: Literal["limit", "server", "login", "overflow"]
    detail: str = ""
    resets_at: float | None = None


class CommandAdapter(Adapter):
    def __init__(self, invocation: Invocation) -> None:
        super().__init__(invocation)
        self._result: object = None
        self._stirred = time.monotonic()

    def launch(self) -> Launch:
        turn = self.invocation
        schema = turn.exchange / "schema.json"
        schema.write_bytes(msgspec.json.encode(turn.schema))
        env = turn.variables() | {
            "TOWPATH_RUN": turn.run,
            "TOWPATH_ROLE": turn.role,
            "TOWPATH_ATTEMPT": str(turn.attempt),
            "TOWPATH_SCHEMA": str(schema),
            "TOWPATH_RESULT": str(turn.exchange / "result.json"),
            "TOWPATH_USAGE": str(turn.exchange / "usage.json"),
            "TOWPATH_FAILURE": str(turn.exchange / "failure.json"),
        }
        if turn.task is not None:
            env["TOWPATH_TASK"] = turn.task
        return Launch(list(turn.agent.command), env)

    def glance(self) -> None:
        try:
            result = self._written_result()
        except UNREADABLE:
            result = None
        if result is None or result != self._result:
            self._result, self._stirred = result, time.monotonic()
        patience = VERDICT_QUIET_SECONDS if self.invocation.read_only else QUIET_SECONDS
        self.finished = time.monotonic() - self._stirred > patience

    def hear(self, line: bytes) -> None:
        self._stirred = time.monotonic()
        self.doing(line[:400].decode(errors="replace"))

    def spent(self) -> Usage:
        try:
            written = msgspec.json.decode(read_small(self.invocation.exchange / "usage.json"), type=UsageFile)
        except UNREADABLE:
            return Usage()
        return Usage(**msgspec.structs.asdict(written))

    def report(self, exit_status: int, stderr_tail: str) -> Report:
        result = None
        failure = self._declared_failure() or (crashed(exit_status, stderr_tail) if exit_status else None)
        try:
            result = self._written_result()
        except FileNotFoundError:
            pass
        except UNREADABLE as error:
            failure = failure or Failure("malformed", f"The result file cannot be read: {error}")
        return Report(result, failure, self.spent(), self.invocation.agent.model)

    def _written_result(self) -> object:
        return recordable(msgspec.json.decode(read_small(self.invocation.exchange / "result.json")))

    def _declared_failure(self) -> Failure | None:
        path = self.invocation.exchange / "failure.json"
        try:
            written = msgspec.json.decode(read_small(path), type=FailureFile)
        except FileNotFoundError:
            return None
        except UNREADABLE as error:
            return Failure("crash", f"The failure file cannot be read: {error}")
        return Failure(written.kind, written.detail[:2000], written.resets_at)
