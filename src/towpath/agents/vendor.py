"""What the vendors' programs share: events as JSON lines, a login file and saved conversations."""

import re
from abc import abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from towpath.agents.base import Adapter, Launch
from towpath.agents.files import UNREADABLE
from towpath.agents.login import Login
from towpath.model.turns import Failure, Report, Usage

Event = TypeVar("Event")


class Vendor(Adapter, Generic[Event]):
    decoder: ClassVar[msgspec.json.Decoder[Any]]
    login: Login | None = None

    @abstractmethod
    def prepare(self) -> Launch: ...

    @abstractmethod
    def take(self, event: Event) -> None: ...

    @abstractmethod
    def used(self) -> Usage: ...

    @abstractmethod
    def conclude(self, exit_status: int, stderr_tail: str) -> Report: ...

    def launch(self) -> Launch:
        if self.login:
            self._lent.touch()
            self.login.lend()
        return self.prepare()

    def hear(self, line: bytes) -> None:
        try:
            event = self.decoder.decode(line)
        except UNREADABLE:
            return
        self._sync()
        self.take(event)

    def spent(self) -> Usage:
        self._sync()
        return self.used()

    def report(self, exit_status: int, stderr_tail: str) -> Report:
        self._sync()
        report = self.conclude(exit_status, stderr_tail)
        if self.login and report.failure and report.failure.kind == "login":
            with suppress(OSError):
                if self.login.changed_since(self._lent.stat().st_mtime):
                    lost_race = Failure("server", "The login was renewed elsewhere during this turn.")
                    return replace(report, failure=lost_race)
        return report

    def resumable(self, pattern: str) -> str | None:
        """The conversation to go on with, if memory has its file. `{}` in the glob stands for its id."""
        hint = self.invocation.conversation
        if hint is None or not re.fullmatch(r"\w[\w-]{0,99}", hint.id):
            return None
        return hint.id if any(self.invocation.memory.glob(pattern.format(hint.id))) else None

    def total_before(self, conversation: str | None) -> Usage:
        hint = self.invocation.conversation
        return hint.total if hint and hint.id == conversation else Usage(usd=0.0)

    def _sync(self) -> None:
        if self.login:
            self.login.sync()

    @property
    def _lent(self) -> Path:
        return self.invocation.exchange / "login.lent"
