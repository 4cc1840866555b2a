"""Frozen, typed records. Nothing here touches the outside world."""

from msgspec import Struct


class Record(Struct, frozen=True, omit_defaults=True):
    """Data that we store, or that an agent returns."""


class Written(Struct, frozen=True, forbid_unknown_fields=True):
    """Data that a person writes, in which an unknown key is a mistake."""
