"""What phases keep besides their steps: values that must not vary on a replay, and results for people."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from towpath.engine.ledger import Ledger
from towpath.model import encode
from towpath.model.events import Documented, Recorded

T = TypeVar("T")


def once(ledger: Ledger, key: str, kind: type[T], read: Callable[[], T]) -> T:
    """What `read` gave the first time."""
    if key not in ledger.state.recorded:
        ledger.record(Recorded(key, encode(read())))
    return msgspec.msgpack.decode(ledger.state.recorded[key], type=kind)


def path_of(ledger: Ledger, name: str) -> Path:
    return ledger.directory / "documents" / f"{name}.md"


def write(ledger: Ledger, name: str, markdown: str, result: object) -> Path:
    """The Markdown is for people, and is never parsed back. `read` gives the result itself."""
    blobs, path, text = ledger.project.blobs, path_of(ledger, name), markdown.encode(errors="replace")
    written = Documented(name, blobs.put(text), blobs.put(encode(result)))
    if ledger.state.documents.get(name) != written or not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
        ledger.record(written)
    return path


def read(ledger: Ledger, name: str, kind: type[T]) -> T | None:
    written = ledger.state.documents.get(name)
    return msgspec.msgpack.decode(ledger.project.blobs.read(written.data), type=kind) if written else None
