"""What a turn has used. Agents differ on what the protocol's figures cover, so their own files come first."""

from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from towpath.agents.acp_wire import Dialect
from towpath.agents.usage import NOTHING, Dollars, Tokens, priced, total
from towpath.model.turns import Usage


class Counts(Struct, rename="camel"):
    input_tokens: Tokens
    output_tokens: Tokens
    cached_write_tokens: Tokens | None = None
    cached_read_tokens: Tokens | None = None


class Meter:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.model: str | None = None
        self.resumed = False
        self.spoke = False
        self.earlier: set[str] | None = None
        self.counted = Usage()
        self.usd: float | None = None
        self.told: Usage | None = None

    def start(self) -> None:
        self.earlier = set(self.dialect.calls())

    def note_reply(self, usage: object) -> None:
        self.spoke = True
        with suppress(msgspec.ValidationError):
            counts = msgspec.convert(usage, Counts)
            written, read = counts.cached_write_tokens or 0, counts.cached_read_tokens or 0
            self.counted = Usage(None, counts.input_tokens, counts.output_tokens, written, read)

    def note_cost(self, amount: object) -> None:
        """It covers the whole session, so it is this turn's only in a new one."""
        if not self.resumed:
            with suppress(msgspec.ValidationError):
                self.usd = msgspec.convert(amount, Dollars)

    def change(self) -> Usage | None:
        """The usage so far, unless it is the same as last time."""
        before, self.told = self.told, self._usage()
        return None if self.told == before else self.told

    def _usage(self) -> Usage:
        if self.earlier is None:
            return NOTHING
        calls = [call for key, call in self.dialect.calls().items() if key not in self.earlier]
        if calls:
            self.model = calls[-1][0]
            return total(usage if usage.usd else priced(usage, model) for model, usage in calls)
        if self.usd:
            return replace(self.counted, usd=self.usd)
        if self.counted.tokens:
            return priced(self.counted, self.model)
        return Usage() if self.spoke else NOTHING
