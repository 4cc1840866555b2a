"""What passes between the ACP adapter and its bridge, and what each knows of a particular program."""

from typing import Any

from msgspec import Struct

from towpath.agents.base import Invocation, Launch
from towpath.agents.login import Login
from towpath.model.config import McpServer
from towpath.model.turns import Failure, Usage


class Order(Struct):
    argv: list[str]
    dialect: str
    schema: dict[str, Any]
    session: str | None
    model: str | None
    mcp: dict[str, McpServer]
    read_only: bool
    confined: bool
    declared: list[str]


class Opened(Struct, tag="opened"):
    session: str
    model: str | None


class Update(Struct, tag="update"):
    """One of the agent's notifications, whole, for the transcript."""

    update: dict[str, Any]


class Denied(Struct, tag="denied"):
    call: str


class Spent(Struct, tag="spent"):
    usage: Usage
    model: str | None


class Ended(Struct, tag="ended"):
    answer: str = ""
    failure: Failure | None = None


Event = Opened | Update | Denied | Spent | Ended
Calls = dict[str, tuple[str, Usage]]
"""The model and the usage of each model call, by its id."""


class Dialect:
    """An agent known only by the protocol. Subclasses add what the protocol leaves out."""

    def login(self, turn: Invocation) -> Login | None:
        return None

    def prepare(self, turn: Invocation) -> Launch:
        return Launch(list(turn.agent.command), turn.variables())

    def tidy(self) -> None:
        """Runs in the bridge, as do the rest, before the agent starts."""

    def calls(self) -> Calls:
        """What the program's own files say that it has used."""
        return {}

    def stuck(self) -> Failure | None:
        """The error that it keeps retrying in silence."""
        return None
