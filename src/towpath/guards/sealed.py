"""The `sealed` guard: what the owner says must never leave the machine.

A rule is named by its setting and its number there, as `text.2`, so that a finding does not quote it.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator

from towpath.guards.matcher import Rule, literal
from towpath.model.guards import Sealed
from towpath.project.globs import covers


def rules(settings: Sealed) -> Iterator[Rule]:
    def rule(name: str, entry: str, pattern: bytes, lead: bytes = b"") -> Rule:
        return Rule("sealed", name, pattern, lead, settings.exceptions.get(entry, ()))

    for number, entry in enumerate(settings.text, 1):
        yield rule(f"text.{number}", entry, literal(entry), literal(entry[:16]))
    for number, entry in enumerate(settings.local_paths, 1):
        prefix = os.path.expanduser(entry).rstrip("/") or "/"  # noqa: PTH111 - an unknown user is no error
        whole_name = rb"\b" if re.search(r"\w$", prefix, re.ASCII) else b""
        yield rule(f"local_paths.{number}", entry, literal(prefix) + whole_name, literal(prefix))
    for number, entry in enumerate(settings.patterns, 1):
        yield rule(f"patterns.{number}", entry, f"(?m){entry}".encode())


def broken_by_path(settings: Sealed, path: str) -> Iterator[str]:
    if settings.allow and not covers(settings.allow, path):
        yield "allow"
    if settings.paths and covers(settings.paths, path):
        for number, entry in enumerate(settings.paths, 1):
            if covers([entry], path) and not covers(settings.exceptions.get(entry, ()), path):
                yield f"paths.{number}"


def is_too_large(settings: Sealed, size: int, path: str | None) -> bool:
    excepted = path is not None and covers(settings.exceptions.get("max_bytes", ()), path)
    return size > (settings.max_bytes or size) and not excepted


def without_declarations(config: bytes, policies: Iterable[Sealed]) -> bytes:
    """`towpath.toml` has to spell out what is sealed. The rest of that file is like any other."""
    for entry in (entry for each in policies for entry in (*each.text, *each.patterns, *each.local_paths)):
        for quoted in (json.dumps(entry, ensure_ascii=False), json.dumps(entry), f"'{entry}'"):
            config = config.replace(quoted.encode(), b'""')
        config = re.sub(rb"(?m)^[ \t]*%s(?=[ \t]*=)" % re.escape(entry.encode()), b"", config)
    return config
