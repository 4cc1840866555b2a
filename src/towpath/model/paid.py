"""A check that costs money: what the owner declares, what its adapter lists, and the price of that."""

import re
import shlex
from typing import Annotated

from msgspec import Meta

from towpath.model import Record, Written

PAID = "paid"
"""The role of a paid check's job. It is accounted for as a turn, since a turn never starts twice."""

Amount = Annotated[int, Meta(ge=0, le=10**9)]


class PaidCheck(Written, frozen=True):
    command: str | tuple[str, ...]
    adapter: str | tuple[str, ...] | None = None
    """Prints the check's steps, and spends nothing."""
    sample: str | tuple[str, ...] | None = None
    """The check on two items."""
    inputs: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    """Its keys, which no other check gets."""
    cap: Annotated[float, Meta(gt=0, le=1_000_000)] | None = None
    """The most dollars for one step."""

    def is_part_of(self, command: str | tuple[str, ...]) -> bool:
        """Whether that is this command, or a chain with it as a link."""
        ours, theirs = (
            " ".join((each if isinstance(each, str) else shlex.join(each)).split())
            for each in (self.command, command)
        )
        return bool(re.search(rf"(^|[;&|(]) ?{re.escape(ours)} ?($|[;&|)>]|2>)", theirs))


class Step(Written, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    model: Annotated[str, Meta(min_length=1, max_length=200)]
    calls: Amount
    input_tokens: Amount
    output_tokens: Amount
    trials: Annotated[int, Meta(ge=1, le=10**9)] = 1


class Listing(Written, frozen=True):
    steps: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=1000)]


class Quote(Record, frozen=True):
    prices: tuple[tuple[Step, float], ...]
    """None are known without an adapter."""
    inputs: dict[str, str]
    """The mode and blob of each path that it is bound to."""

    @property
    def usd(self) -> float | None:
        return round(sum(usd for _, usd in self.prices), 6) if self.prices else None


class MoneyHeld(Record, frozen=True, tag=True):
    """What is now kept from the turns, for a paid check that is yet to run, or for a question."""

    check: str
    usd: float
