"""Find many patterns in bytes, in linear time."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import re2

from towpath.model import Record
from towpath.model.guards import Name


class Rule(Record, frozen=True):
    guard: Name
    name: str
    pattern: bytes
    lead: bytes
    """A short pattern that is part of every match. All leads are sought in one pass."""
    exempt: tuple[str, ...] = ()
    """The paths at which it does not hold."""
    confirm: Callable[[bytes, int, int], bool] | None = None
    """Has the last word on a match, given the data and the match's bounds."""


class Match(NamedTuple):
    rule: Rule
    start: int
    end: int


@cache
def compiled(pattern: bytes) -> Any:
    return re2.compile(pattern, _options())


def literal(text: str) -> bytes:
    escaped: bytes = re2.escape(text).encode()
    return escaped


class Matcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._led = [rule for rule in rules if rule.lead]
        self._unled = [rule for rule in rules if not rule.lead]
        self.wide = any(not rule.lead or not rule.pattern.isascii() for rule in rules)
        """Whether a rule may match more than ASCII."""
        self._leads = re2.Set.SearchSet(_options())
        for rule in self._led:
            self._leads.Add(rule.lead)
        self._leads.Compile()

    def candidates(self, data: bytes) -> list[Rule]:
        found = self._leads.Match(data)
        return [*(self._led[index] for index in sorted(found)), *self._unled] if found else self._unled

    def matches(self, data: bytes) -> Iterator[Match]:
        for rule in self.candidates(data):
            yield from matches_of(rule, data)


def matches_of(rule: Rule, data: bytes) -> Iterator[Match]:
    for found in compiled(rule.pattern).finditer(data):
        start, end = found.span()
        if not rule.confirm or rule.confirm(data, start, end):
            yield Match(rule, start, end)


def readings(data: bytes, *, wide: bool) -> Iterator[bytes]:
    """The bytes as they are, and as they read if they are UTF-16.

    ASCII is all there once the NULs are gone. Only `wide` rules need the slower decoding.
    """
    yield data
    if b"\0" in data:
        yield data.translate(None, b"\0")
    if wide and (b"\0" in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))):
        for encoding in ("utf-16-le", "utf-16-be"):
            yield data.decode(encoding, errors="replace").encode()


def _options() -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 32 << 20
    return options
