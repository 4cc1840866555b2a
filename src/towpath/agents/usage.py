"""Arithmetic on usage, and list prices for the programs that report none."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta
from msgspec.structs import astuple, replace

from towpath.model.turns import Usage

Tokens = Annotated[int, Meta(ge=0, le=10**15)]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]

NOTHING = Usage(usd=0.0)
COUNTERS = ("input", "output", "cache_write", "cache_read")


def is_credible(usage: Usage) -> bool:
    """A negative figure would refund money, and a vast one could not be recorded."""
    return all(0 <= (figure or 0) <= 10**15 for figure in astuple(usage))


def total(parts: Iterable[Usage]) -> Usage:
    """One unpriced part makes the whole unpriced."""
    parts = list(parts)
    prices = [part.usd for part in parts if part.usd is not None]
    counts = {name: sum(getattr(part, name) for part in parts) for name in COUNTERS}
    return Usage(sum(prices, 0.0) if len(prices) == len(parts) else None, **counts)


def since(before: Usage, now: Usage) -> Usage:
    """The growth of a running total. One that has shrunk was started again."""
    counts = {name: getattr(now, name) - getattr(before, name) for name in COUNTERS}
    if min(counts.values()) < 0:
        return now
    return Usage(None if now.usd is None or before.usd is None else max(now.usd - before.usd, 0.0), **counts)


def priced(usage: Usage, model: str | None) -> Usage:
    """Price one model call at a time: some rates rise with the size of the request."""
    if not usage.tokens:
        return NOTHING
    if model is None:
        return usage
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input + usage.cache_write + usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_read_tokens=usage.cache_read,
        output_tokens=usage.output,
    )
    try:
        return replace(usage, usd=float(genai_prices.calc_price(counts, model).total_price))
    except LookupError:
        return usage
