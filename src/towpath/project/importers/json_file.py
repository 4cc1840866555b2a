"""A plan in JSON, with errors that name the place."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from towpath.project.files import read_text
from towpath.project.importers.draft import unusable

T = TypeVar("T")


def read_json(path: Path) -> dict[str, Any]:
    """A number with a point stays text, so that the id 1.10 is not 1.1."""
    try:
        data = json.loads(read_text(path), parse_float=str)
        msgspec.json.encode(data)  # It refuses half a surrogate pair, which no prompt could hold.
    except (ValueError, RecursionError) as error:
        fix = "Mend that place. JSON has no comments, no trailing commas and only straight quotes."
        raise unusable(path, f"it is not valid JSON: {error}", fix) from None
    return data if isinstance(data, dict) else {}


def shaped(path: Path, data: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(data, kind, strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise unusable(path, f"{error!s:.300}", "Mend that value; lists count from 0.") from None
