"""Choose the best confinement that works on this machine, and apply it."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from towpath.model.config import SandboxSettings
from towpath.model.errors import BadInput, Refused
from towpath.sandbox import variables
from towpath.sandbox.bubblewrap import Bubblewrap
from towpath.sandbox.cell import Cell
from towpath.sandbox.home import Homes
from towpath.sandbox.landlock import Landlock
from towpath.sandbox.owner import Owner
from towpath.sandbox.policy import Backend, Policy
from towpath.sandbox.seatbelt import Seatbelt

EXPOSED = "agents and checks can read and change whatever you can, your keys and the journal included."


@dataclass(frozen=True)
class Unconfined:
    name: str
    unprotected: str

    def wrap(self, argv: Sequence[str], policy: Policy) -> list[str]:
        return list(argv)


class Sandbox:
    def __init__(self, backend: Backend, state: Path, owner: Owner, writable: Sequence[Path]) -> None:
        self.name = backend.name
        self.unprotected = backend.unprotected
        self._backend = backend
        self._state = state
        self._owner = owner
        self._writable = writable
        self._homes = Homes(owner, writable)

    @classmethod
    def choose(cls, settings: SandboxSettings, state: Path, environ: Mapping[str, str]) -> "Sandbox":
        owner, state = Owner(dict(environ)), state.resolve()
        writable = [_writable(entry, owner, state) for entry in settings.writable]
        return cls(_backend(settings, environ), state, owner, writable)

    def furnish(self, cell: Cell) -> None:
        """Empty and rebuild the cell's home and temp directories."""
        self._homes.furnish(cell)

    def confine(self, argv: Sequence[str], cell: Cell) -> list[str]:
        """The command that runs `argv` in a furnished cell."""
        hidden = [self._state, *self._owner.secrets()]
        return self._backend.wrap(argv, Policy.of(cell, hidden, self._writable))

    def environment(self, cell: Cell, passed: Iterable[str]) -> dict[str, str]:
        return variables.environment(self._owner, cell, passed)


def _backend(settings: SandboxSettings, environ: Mapping[str, str]) -> Backend:
    if settings.mode == "off":
        return Unconfined("off", f"The sandbox is off: {EXPOSED}")
    linux = sys.platform == "linux"
    if backend := (Bubblewrap.probe(environ) or Landlock.probe()) if linux else Seatbelt.probe():
        return backend
    if settings.mode == "required":
        tried = "neither bubblewrap nor Landlock works" if linux else "sandbox-exec does not work"
        mend = "Install bubblewrap (`apt install bubblewrap`)" if linux else "Run outside any other sandbox"
        raise Refused(
            "sandbox_unavailable",
            f"A sandbox is required, and {tried} here.",
            fix=f'{mend}, or set `mode = "auto"` under [sandbox] in towpath.toml.',
        )
    return Unconfined("none", f"No sandbox works here: but for an agent's own permission mode, {EXPOSED}")


def _writable(entry: str, owner: Owner, state: Path) -> Path:
    """The path that one entry of the setting names. If nothing is there, it becomes a directory."""

    def bad(reason: str) -> BadInput:
        return BadInput(
            "bad_writable_path",
            f"[sandbox] writable names {entry!r}, which {reason}.",
            fix='Change or remove it in towpath.toml, as in `writable = ["~/.cache/my-tool"]`.',
        )

    first, _, rest = entry.partition("/")
    path = Path(os.path.normpath(owner.home / rest if first == "~" else entry))
    if not path.is_absolute():
        raise bad("starts with neither / nor ~/")
    try:
        if path.resolve().is_relative_to(state):
            raise bad("is in Towpath's own state directory")
        if not path.exists():
            path.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError, RuntimeError) as error:
        raise bad(f"cannot be made ({error})") from error
    return path
