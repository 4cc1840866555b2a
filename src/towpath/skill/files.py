"""Put the skill and its hook where Claude Code and Codex look, and leave all else there as it is."""

import json
import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from towpath.model import digest
from towpath.model.errors import Refused
from towpath.project.files import read_text

TEXT = Path(__file__).with_name("SKILL.md")
SEAL = "\n<!-- Written by Towpath: "
HOOK = "-Pm towpath skill hook"
TOOLS = "Bash|Edit|MultiEdit|NotebookEdit|Write|apply_patch"

Edits = dict[Path, str | None]
"""What each file is to hold. With None, it goes."""


@dataclass(frozen=True)
class Place:
    skill: Path
    settings: Path

    @classmethod
    def of(cls, program: str, project: Path | None) -> "Place":
        root, variable = project or Path.home(), "CLAUDE_CONFIG_DIR" if program == "claude" else "CODEX_HOME"
        own = Path((not project and os.environ.get(variable)) or root / f".{program}")
        if program == "codex":
            return cls(root / ".agents/skills/towpath/SKILL.md", own / "hooks.json")
        return cls(own / "skills/towpath/SKILL.md", own / f"settings{'.local' if project else ''}.json")

    def skill_edits(self, *, wanted: bool) -> Edits:
        if self.skill.exists() and (old := read_text(self.skill)) != _sealed(old.rpartition(SEAL)[0]):
            message = f"{self.skill} is not as Towpath wrote it, so nothing was changed."
            raise Refused("skill_in_the_way", message, fix="Move that file away, and try again.")
        if wanted:
            return {self.skill: _sealed(TEXT.read_text(encoding="utf-8"))}
        return {self.skill: None} if self.skill.exists() else {}

    def hook_edits(self, *, wanted: bool) -> Edits:
        text = read_text(self.settings) if self.settings.exists() else ""
        if not wanted and HOOK not in text:
            return {}
        try:
            settings = _with_hook(json.loads(text.strip() or "{}"), wanted)
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            message = f"{self.settings} cannot be read as settings, so nothing was changed: {error}"
            raise Refused("skill_in_the_way", message, fix="Mend that file, and try again.") from None
        return {self.settings: json.dumps(settings, indent=2, ensure_ascii=False) + "\n"}


def apply(edits: Edits) -> None:
    """Each file whole or not at all, through any link, and with the mode that it had."""
    for path, text in edits.items():
        if text is None:
            path.unlink()
            continue
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        draft.touch(path.stat().st_mode & 0o777 if path.exists() else 0o644)
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        draft.replace(path)


def _sealed(text: str) -> str:
    return f"{text}{SEAL}{digest(text)} -->\n"


def _with_hook(settings: Any, wanted: bool) -> Any:
    hooks = settings.setdefault("hooks", {})
    groups = []
    for group in hooks.pop("PreToolUse", []):
        others = [hook for hook in group.get("hooks", []) if not hook.get("command", "").endswith(HOOK)]
        if others == group.get("hooks", []):
            groups.append(group)
        elif others:
            groups.append(group | {"hooks": others})
    if wanted:
        ours = {"type": "command", "command": f"{shlex.quote(sys.executable)} {HOOK}"}
        groups.append({"matcher": TOOLS, "hooks": [ours]})
    if groups:
        hooks["PreToolUse"] = groups
    return {name: value for name, value in settings.items() if name != "hooks" or value}
