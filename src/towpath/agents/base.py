"""What every adapter is given and gives back. An adapter starts no process and knows no sandbox."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar

from towpath.model.config import Agent, Command, McpServer
from towpath.model.turns import Conversation, Failure, Report, Usage


@dataclass(frozen=True)
class Invocation:
    agent: Agent
    run: str
    role: str
    task: str | None
    attempt: int
    schema: dict[str, Any]
    """The result type's plain JSON Schema."""
    read_only: bool
    usd: float
    """This turn's slice of the money."""
    conversation: Conversation | None
    """A hint: when its files are gone, the turn starts afresh."""
    mcp: dict[str, McpServer]
    commands: tuple[Command, ...]
    """The declared commands, which even an unconfined coder may run."""
    confined: bool
    """True turns the agent's own sandbox and permissions off. False leaves them as the only guard."""
    workspace: Path
    home: Path
    """Its private HOME, built afresh for this turn."""
    temp: Path
    exchange: Path
    """For this turn's schema, result and usage files."""
    memory: Path
    """Outlives the turn, so only the vendor's conversation files may be loaded from it."""
    owner_home: Path
    environ: Mapping[str, str]
    """The owner's environment."""

    def owner_path(self, variable: str, default: str) -> Path:
        """A place in the owner's HOME, unless a variable has moved it."""
        return Path(self.environ.get(variable) or self.owner_home / default)

    def variables(self, patterns: Iterable[str] = ()) -> dict[str, str]:
        """The owner's variables that match a vendor's patterns, or that the config names."""
        wanted = [*patterns, *self.agent.env, *(name for server in self.mcp.values() for name in server.env)]
        return {
            name: value
            for name, value in self.environ.items()
            if any(fnmatchcase(name, pattern) for pattern in wanted)
        }


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]
    """Added on top of the allow-list."""
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    """Both are paths of the owner's that it needs through the sandbox."""


class Adapter(ABC):
    """One turn of one program. After a crash a new adapter hears it all again, with no second `launch`."""

    enforces_slice: ClassVar[bool] = False

    def __init__(self, invocation: Invocation) -> None:
        self.invocation = invocation
        self.activity = ""
        """One short line of what it is doing now."""
        self.finished = False
        """Its final event was seen, so a process that lingers may be ended."""

    @abstractmethod
    def launch(self) -> Launch:
        """Write the files that the program needs, and say how to start it."""

    @abstractmethod
    def hear(self, line: bytes) -> None:
        """Take one line of its stdout, which may be anything."""

    @abstractmethod
    def spent(self) -> Usage:
        """What this turn has used so far. Cheap enough to poll."""

    @abstractmethod
    def report(self, exit_status: int, stderr_tail: str) -> Report:
        """How the turn ended. May be called more than once."""

    def glance(self) -> None:  # noqa: B027
        """Called twice a second, for a program that tells of its end by no event."""

    def doing(self, text: str) -> None:
        words = "".join(letter if letter.isprintable() else " " for letter in text[:400]).split()
        self.activity = " ".join(words)[:100] or self.activity


def crashed(exit_status: int, stderr_tail: str) -> Failure:
    return Failure("crash", f"exit status {exit_status}\n{stderr_tail}".strip())
