"""Frozen, typed records. Nothing here touches the outside world."""

import json
from hashlib import sha256

from msgspec import Struct, msgpack, to_builtins


class Record(Struct, frozen=True, omit_defaults=True):
    """Data that we store, or that an agent returns."""


class Written(Struct, frozen=True, forbid_unknown_fields=True):
    """Data that a person writes, in which an unknown key is a mistake."""


def encode(value: object) -> bytes:
    try:
        return msgpack.encode(value)
    except UnicodeEncodeError:  # A file name or an argument that is not UTF-8.
        return msgpack.encode(
            json.loads(json.dumps(to_builtins(value), ensure_ascii=False).encode(errors="replace"))
        )


def digest(*meaning: object) -> str:
    """A short, stable name for some values. Keys are made of these, so it is part of the stored format."""
    return sha256(encode(meaning)).hexdigest()[:16]
