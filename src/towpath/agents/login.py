"""Keeping a turn's copy of a subscription login in step with the owner's file.

A refresh spends the old token, so the new one must reach the owner and the other turns. A link would
not do: Claude renames a new file over it, and anything could be written through it.
"""

import json
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from towpath.agents import home
from towpath.agents.files import UNREADABLE, read_small


@dataclass(frozen=True)
class Login:
    owners: Path
    private_home: Path
    name: str
    """The copy's path within the private HOME."""
    stamp: str
    """The key whose value grows with each refresh."""

    def lend(self) -> None:
        home.claim(self.private_home, str(Path(self.name).parent))
        if self.owners.is_file():
            home.write(self.private_home / self.name, self.owners.read_text(encoding="utf-8"))

    def sync(self) -> None:
        """Give each side the newer tokens. A file that is missing or half-written is left alone."""
        with suppress(*UNREADABLE, TypeError):
            owners, copy = self.owners.resolve(), self.private_home.resolve() / self.name
            if Path(os.path.realpath(copy)) != copy:
                return
            theirs, ours = json.loads(read_small(owners)), json.loads(read_small(copy))
            for path, held, offered in ((owners, theirs, ours), (copy, ours, theirs)):
                if (newest := self._renewed(held, offered)) != held:
                    _replace(path, newest)

    def changed_since(self, moment: float) -> bool:
        return self.owners.is_file() and self.owners.stat().st_mtime > moment

    def _renewed(self, held: Any, offered: Any) -> Any:
        if not (isinstance(held, dict) and isinstance(offered, dict)):
            return held
        if self.stamp not in held:
            return {key: self._renewed(value, offered.get(key)) for key, value in held.items()}
        if _complete(offered, held) and _moment(offered.get(self.stamp, 0)) > _moment(held[self.stamp]):
            return offered
        return held


def _complete(offered: Any, held: Any) -> bool:
    """Whether it has a value of the same kind wherever the login that it would replace has one."""
    if isinstance(held, dict) and isinstance(offered, dict):
        return all(_complete(offered.get(key), value) for key, value in held.items())
    return not held or (bool(offered) and isinstance(offered, str) == isinstance(held, str))


def _moment(stamp: str | float) -> float:
    return datetime.fromisoformat(stamp).timestamp() if isinstance(stamp, str) else stamp


def _replace(path: Path, login: Any) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as aside:
        home.write(Path(aside, path.name), json.dumps(login, allow_nan=False)).replace(path)
