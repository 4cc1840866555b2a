"""The token, which opens the dashboard, and the PIN, which says that it is the owner who is there."""

import fcntl
import hashlib
import secrets
import tempfile
import unicodedata
from pathlib import Path

from towpath.model.errors import BadInput, Refused
from towpath.notices.address import folder

MOST_TRIES = 5
SHORTEST_PIN, LONGEST_PIN = 4, 64
SALT = 16
SET_PIN = "On the machine: towpath serve --set-pin"


def token() -> str:
    path = folder() / "token"
    return (path.read_text().strip() if path.exists() else "") or new_token()


def new_token() -> str:
    _write("token", (made := secrets.token_urlsafe(24)).encode())
    return made


def has_pin() -> bool:
    return (folder() / "pin").exists()


def set_pin(pin: str) -> None:
    if not SHORTEST_PIN <= len(pin.strip()) <= LONGEST_PIN:
        message = f"A PIN has {SHORTEST_PIN} to {LONGEST_PIN} characters."
        raise BadInput("bad_pin", message, fix="towpath serve --set-pin")
    salt = secrets.token_bytes(SALT)
    _write("pin", salt + _hashed(pin, salt))
    _write("tries", b"")


def require_pin(pin: str) -> None:
    """A try is counted on disk before it is judged, so neither a restart nor a race wins another."""
    if not has_pin():
        raise Refused("pin_unset", "Only the owner may do this, and no PIN is set.", fix=SET_PIN)
    if not pin.strip():
        raise Refused("pin_needed", "Only the owner may do this.", fix="Enter your PIN.")
    with (folder() / "tries").open("ab", buffering=0) as tries:
        fcntl.flock(tries, fcntl.LOCK_EX)
        if left := max(0, MOST_TRIES - tries.seek(0, 2)):
            tries.write(b".")
            kept = (folder() / "pin").read_bytes()
            if secrets.compare_digest(kept[SALT:], _hashed(pin, kept[:SALT])):
                tries.truncate(0)
                return
    if left > 1:
        raise Refused("pin_wrong", "That is not the PIN.", fix=f"Tries left: {left - 1}.")
    raise Refused("pin_locked", f"The PIN is locked, after {MOST_TRIES} wrong tries in a row.", fix=SET_PIN)


def _hashed(pin: str, salt: bytes) -> bytes:
    typed = unicodedata.normalize("NFKC", pin.strip()).encode(errors="replace")
    return hashlib.pbkdf2_hmac("sha256", typed, salt, 200_000)


def _write(name: str, content: bytes) -> None:
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder(), delete=False) as aside:
        aside.write(content)
    Path(aside.name).replace(folder() / name)
