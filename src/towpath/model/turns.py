"""What one invocation of an agent program used, and how it ended."""

from typing import Any, Literal

from towpath.model import Record


class Usage(Record, frozen=True):
    """Four counters that do not overlap. `usd` is None where the price is unknown, which is not zero."""

    usd: float | None = None
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_write + self.cache_read


class Conversation(Record, frozen=True):
    """What a later turn needs to continue this one. Some agents count usage from the conversation's start."""

    id: str
    total: Usage = Usage()


FailureKind = Literal[
    "crash",  # it died, or reported an error that fits no other kind
    "server",  # a 5xx or a dropped connection
    "limit",  # a rate or usage limit
    "login",  # the key or login was refused
    "overflow",  # the conversation no longer fits the model's context
    "slice",  # it used up the money that it was given
    "timeout",
    "declined",  # the host said that it failed, or could not take it
    "malformed",  # its result did not fit the schema
    "guard",  # its work could not leave the worker that has it
    "stopped",  # we ended it, or it was lost with the machine
]


class Failure(Record, frozen=True):
    kind: FailureKind
    detail: str = ""
    resets_at: float | None = None
    """When a limit lifts, in seconds since the epoch."""

    def __str__(self) -> str:
        what = "Its result was malformed" if self.kind == "malformed" else f"It failed ({self.kind})"
        return f"{what}: {self.detail}" if self.detail else f"{what}."


class Report(Record, frozen=True):
    """An adapter's reading of one invocation. The result is not validated yet."""

    result: Any = None
    failure: Failure | None = None
    usage: Usage = Usage()
    model: str | None = None
    conversation: Conversation | None = None
    denials: tuple[str, ...] = ()
    """Tool calls that were refused, from structured events only."""
