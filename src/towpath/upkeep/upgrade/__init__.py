"""Updating Towpath itself, by command or as a run starts."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from towpath import __version__
from towpath.model.errors import BadInput, TowpathError
from towpath.project.config import load_config
from towpath.upkeep.upgrade import locks

SWITCH, DEADLINE = "TOWPATH_AUTO_UPGRADE", "TOWPATH_FETCH_SECONDS"
RESTARTED = "TOWPATH_RESTARTED"
"""Holds what the process that became this one had to say."""
POSITIONS = dict.fromkeys(("1", "on", "true", "yes"), True) | dict.fromkeys(
    ("0", "off", "false", "no"), False
)


def deadline(default: float) -> float:
    text = os.environ.get(DEADLINE) or f"{default}"
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= 86_400:
        raise BadInput(
            "bad_usage", f"{DEADLINE} is {text!r:.40}, and not seconds.", fix=f"export {DEADLINE}=20"
        )
    return float(text)


def before_a_run(folder: Path) -> list[str]:
    """What the run should say of its version."""
    if (note := os.environ.get(RESTARTED)) is None:
        note = _automatic(folder)
    hold_installation()
    return [note] if note else []


def hold_installation() -> None:
    if locks.use():  # It waited for an upgrade, so the code that it has loaded is old.
        _restart(os.environ.get(RESTARTED, ""))
    os.environ.pop(RESTARTED, None)


def _automatic(folder: Path) -> str:
    """The floor, then the switch and the pin, and only then the network."""
    root = next((place for place in (folder, *folder.parents) if (place / ".git").exists()), folder)
    is_wanted = load_config(root).auto_upgrade  # Below the floor, this refuses.
    if (switch := os.environ.get(SWITCH, "").strip().lower()) and switch not in POSITIONS:
        raise BadInput(
            "bad_usage", f"{SWITCH} is {switch!r:.40}, and not on or off.", fix=f"export {SWITCH}=on"
        )
    if not POSITIONS.get(switch, is_wanted):
        return f"The automatic upgrade is switched off, so this is Towpath {__version__}." * bool(switch)
    from towpath.upkeep.upgrade import sources

    seconds = deadline(20)
    try:
        outcome = sources.pinned() or sources.upgrade(None, seconds)
    except (TowpathError, OSError) as error:
        note = f"Towpath may be stale, as its automatic upgrade failed: {error}"
    else:
        note = f"Towpath was upgraded from {__version__} to commit {outcome.after[:12]}." * outcome.changed
        if outcome.pinned:
            return f"Towpath is pinned at {outcome.after[:12]}, so the automatic upgrade was skipped."
    return _restart(note)  # Even with no change of ours: another run's upgrade may have come first.


def _restart(note: str) -> NoReturn:
    os.execve(
        sys.executable, [sys.executable, "-Pm", "towpath", *sys.argv[1:]], os.environ | {RESTARTED: note}
    )
