"""An append-only list of events in SQLite, shared between processes."""

import shlex
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from towpath.model import encode
from towpath.model.errors import Refused

FORMAT = 1
BUSY_SECONDS = 30
DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

E = TypeVar("E")


class Journal(Generic[E]):
    def __init__(self, path: Path, decoder: msgspec.msgpack.Decoder[E]) -> None:
        self.path, self._decoder, self._last = path, decoder, 0
        self._lost_a_write = False
        """Its reader may have acted on events that were then not kept, so it must start afresh."""
        with self._explained():
            self._db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
            self._db.execute("pragma synchronous = normal")
            (found,) = self._db.execute("pragma user_version").fetchone()
            if found == 0:
                self._create()
        if found > FORMAT:
            raise Refused(
                "journal_too_new",
                f"{path} has format {found}, and this Towpath reads up to {FORMAT}.",
                fix="Install the newer Towpath that wrote it.",
            )

    def unread(self) -> list[tuple[E, float]]:
        """The events that this object has not seen yet, each with its time."""
        with self._explained():
            rows = self._db.execute(
                "select seq, at, data from events where seq > ?", (self._last,)
            ).fetchall()
            # SQLite reads what was cut off the last page as zeros.
            if rows and (rows[-1][0] != self._last + len(rows) or not all(row[2] for row in rows)):
                raise msgspec.DecodeError("some of its events are missing")
            self._last += len(rows)
            return [(self._decoder.decode(data), at) for _, at, data in rows]

    def append(self, events: Iterable[E]) -> None:
        now = time.time()
        with self.exclusive():
            rows = [(now, encode(event)) for event in events]
            self._db.executemany("insert into events (at, data) values (?, ?)", rows)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """No other process appends in between, and what is appended here is kept whole or not at all."""
        if self._db.in_transaction:
            yield
            return
        changes = self._db.total_changes
        try:
            with self._explained(), self._db:
                self._db.execute("begin immediate")
                yield
        except BaseException:
            self._lost_a_write |= self._db.total_changes > changes
            raise

    def close(self) -> None:
        self._db.close()

    def _create(self) -> None:
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._db.execute("pragma journal_mode = wal")
                break
            except sqlite3.OperationalError as error:  # SQLite does not wait for this lock by itself.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        with self.exclusive():
            self._db.execute(
                "create table if not exists events (seq integer primary key, at real, data blob)"
            )
            self._db.execute(f"pragma user_version = {FORMAT}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            if self._lost_a_write:
                raise sqlite3.OperationalError("a write to it failed")
            yield
        except (sqlite3.Error, msgspec.DecodeError) as error:
            fix = "Free its disk or close what holds it, then `towpath resume`."
            if isinstance(error, msgspec.DecodeError) or getattr(error, "sqlite_errorcode", 0) in DAMAGED:
                aside = shlex.join(("mv", str(self.path), f"{self.path}.damaged"))
                fix = f"Restore a copy, or give it up with `{aside}`. The work stays in git."
            message = f"The journal {self.path} cannot be used: {error}."
            raise Refused("journal_unusable", message, fix=fix) from error
