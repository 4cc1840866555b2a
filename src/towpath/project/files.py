"""Files that a person writes, read with errors that a person can act on."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from towpath.model.errors import BadInput
from towpath.model.secrets import masked

T = TypeVar("T")
Place = tuple[str, ...]

MAX_BYTES = 10_000_000
DEEPEST_KEY = 100
DEEP_KEY = re.compile(rf"""^[ \t\[]*+(?:[\w"'-]++[ \t]*+\.[ \t]*+){{{DEEPEST_KEY}}}""", re.MULTILINE)
"""The time that `tomllib` takes grows with the square of a key's parts."""
COLOUR = re.compile(r"\x1b\[[0-9;:]*[mK]")
"""What text brings along when it is saved from a terminal."""
TYPE_WORDS = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def read_text(path: Path, most: int = MAX_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        message = f"Cannot read {path}: {error.strerror}."
        raise BadInput("unreadable_file", message, fix="Give the path of a text file.") from None
    if len(data) > most:
        message = f"{path} is over the limit of {most / 1_000_000:g} MB."
        raise BadInput("file_too_large", message, fix="Shorten it, or split it into several runs.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _not_utf8(path, error.object[error.start], line) from None
    if "\0" in text:
        raise _not_utf8(path, 0, text.count("\n", 0, text.index("\0")) + 1)
    return COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")


def _not_utf8(path: Path, byte: int, line: int) -> BadInput:
    message = f"{path} is not UTF-8 text: line {line} holds the byte 0x{byte:02x}."
    return BadInput("not_utf8", message, fix="Save it as plain text, with the encoding UTF-8.")


def read_toml(path: Path, code: str, most: int = MAX_BYTES) -> dict[str, Any]:
    text = read_text(path, most)
    if DEEP_KEY.search(text):
        raise BadInput(code, f"{path} has a key over the limit of {DEEPEST_KEY} parts.", fix="Shorten it.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"{path} is not valid TOML: {error}."
        if line := re.search(r"at line (\d+)", str(error)):
            culprit = text.split("\n")[int(line[1]) - 1]
            message += f" That line is {masked(culprit)[:120]!r}."
        raise BadInput(code, message, fix='Write it as key = "value", with straight quotes.') from None


def has_hard_space(command: str) -> bool:
    """A web page gives no-break spaces, at which a shell does not split. One in quotes may be meant."""
    return bool(re.match(r"[^'\"]*\xa0", command))


def nearest(name: str, names: Iterable[str]) -> str | None:
    by_lower = {each.lower(): each for each in names}
    return next(
        (by_lower[match] for match in difflib.get_close_matches(name[:200].lower(), by_lower, 1)), None
    )


def convert(data: object, kind: type[T], source: str, homes: Mapping[str, str] | None = None) -> T:
    """The error's code is `bad_` and the type's name. `homes` places keys that the type does not list."""
    try:
        value = msgspec.convert(data, kind)
    except msgspec.ValidationError:
        fault = _fault(data, kind, (), {**_homes(kind), **(homes or {})})
    else:
        fault = next(_nul_faults(data, kind, ()), None)
        if fault is None:
            return value
    assert fault
    place, cause, fix = fault
    where = f"{source}, {'.'.join(place)}" if place else source
    raise BadInput(f"bad_{kind.__name__.lower()}", f"{where}: {cause}.", fix=fix)


def _fault(data: object, kind: Any, place: Place, homes: dict[str, str]) -> tuple[Place, str, str] | None:
    """The innermost value that does not convert. msgspec's own path leaves out a table's keys."""
    try:
        msgspec.convert(data, kind)
        return None
    except msgspec.ValidationError as error:
        cause = str(error).partition(" - at `")[0]
    if isinstance(data, dict) and (fields := _fields(kind)):
        for key in data:
            if key not in fields and _bare(kind).__struct_config__.forbid_unknown_fields:
                return place, f"unknown key {key[:80]!r}", _fix_for_key(key, fields, homes)
    for child, child_kind, child_place in _children(data, kind, place):
        if fault := _fault(child, child_kind, child_place, homes):
            return fault
    if get_origin(_bare(kind)) is Literal:
        choices = ", ".join(f'"{choice}"' for choice in get_args(_bare(kind)))
        return place, f"{data!r:.80} is not one of {choices}", f"Set {place[-1]} to one of {choices}."
    if missing := re.fullmatch(r"Object missing required field `(.+)`", cause):
        return place, f"{missing[1]!r} is missing", f"Add {missing[1]!r}."
    expected = re.sub(r"`(.+?)`", _type_in_words, cause.partition(", got ")[0]).removeprefix("Expected ")
    if isinstance(data, dict) and expected == TYPE_WORDS["array"]:
        return place, "expected a list, got one table", f"Write [[{place[-1]}]], with double brackets."
    return place, f"expected {expected}, got {masked(repr(data)):.80}", f"Write {expected} there."


def _type_in_words(names: re.Match[str]) -> str:
    return " or ".join(TYPE_WORDS.get(name, name) for name in names[1].split(" | ") if name != "null")


def _fix_for_key(key: str, fields: Mapping[str, Any], homes: Mapping[str, str]) -> str:
    if key in homes and key.removesuffix("s") not in fields:
        return f"{key!r} belongs {homes[key]}."
    if near := nearest(key, fields):
        return f"Did you mean {near!r}?"
    return f"The keys there are: {', '.join(fields)}."


def _homes(kind: Any) -> dict[str, str]:
    """Where each key of a file belongs."""
    tables: dict[str, list[str]] = {}
    for name, table in _fields(kind).items():
        origin, args = get_origin(_bare(table)), get_args(_bare(table))
        heading = f"[{name}]"
        if origin is dict:
            heading, table = f"[{name}.NAME]", args[1]
        elif origin in (tuple, list):
            heading, table = f"[[{name}]]", args[0]
        for key in _fields(table):
            tables.setdefault(key, []).append(heading)
    top = dict.fromkeys(_fields(kind), "at the top of the file, outside any other table")
    return top | {key: f"in {' or '.join(headings)}" for key, headings in tables.items()}


def _nul_faults(data: object, kind: Any, place: Place) -> Iterator[tuple[Place, str, str]]:
    texts = data if isinstance(data, dict | list) else [data]
    if any(isinstance(text, str) and "\0" in text for text in texts):
        yield place, "it holds a NUL character", "Remove the \\u0000."
    for child in _children(data, kind, place):
        yield from _nul_faults(*child)


def _children(data: object, kind: Any, place: Place) -> Iterator[tuple[object, Any, Place]]:
    origin, args = get_origin(_bare(kind)), get_args(_bare(kind))
    if isinstance(data, dict):
        kinds = dict.fromkeys(data, args[1]) if origin is dict else _fields(kind)
        yield from ((value, kinds[key], (*place, key)) for key, value in data.items() if key in kinds)
    elif isinstance(data, list) and origin in (tuple, list):
        for number, item in enumerate(data, 1):
            name = item.get("id") if isinstance(item, dict) else None
            label = f'"{name}"' if isinstance(name, str) and name.isprintable() else f"number {number}"
            yield item, args[0], (*place[:-1], " ".join((*place[-1:], label)))


def _fields(kind: Any) -> dict[str, Any]:
    kind = _bare(kind)
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        return _struct_fields(kind)
    return {}


@cache
def _struct_fields(kind: type[msgspec.Struct]) -> dict[str, Any]:
    return {field.encode_name: field.type for field in msgspec.structs.fields(kind)}


def _bare(kind: Any) -> Any:
    """A type without its annotations and its `| None`."""
    if get_origin(kind) is Annotated:
        return _bare(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        first, *others = (option for option in get_args(kind) if option is not NoneType)
        return kind if others else _bare(first)
    return kind
