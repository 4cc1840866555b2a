"""Tell a program that is not installed from one that PATH merely leaves out."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from towpath.model.errors import Refused

IN_HOME = (
    *(".local/bin", "bin", ".claude/local", ".opencode/bin", ".npm-global/bin", ".nvm/versions/node/*/bin"),
    *(
        ".volta/bin",
        ".bun/bin",
        ".local/share/pnpm",
        ".cargo/bin",
        "go/bin",
        ".asdf/shims",
        ".local/share/mise/shims",
    ),
)
SHARED = ("/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin")


def off_path(programs: Iterable[str]) -> Refused | None:
    """For the first of these that is in a usual place, and not on PATH. It is reported, and never used."""
    folders = [*(str(path) for place in IN_HOME for path in sorted(Path.home().glob(place))), *SHARED]
    for program in programs:
        if not shutil.which(program) and (found := shutil.which(program, path=os.pathsep.join(folders))):
            return not_on_path(Path(found), "PATH")
    return None


def not_on_path(program: Path, whose: str) -> Refused:
    message = f"{program.name} is installed, as {program}, but that folder is not on {whose}."
    return Refused("not_on_path", message, fix=_adding(program.parent))


def _adding(folder: Path) -> str:
    """A command that mends this shell and every later login."""
    shell, quoted = Path(os.environ.get("SHELL", "sh")).name, shlex.quote(str(folder))
    if shell == "fish":
        return f"fish_add_path {quoted}"
    has_own = shell == "bash" and (Path.home() / ".bash_profile").exists()
    profile = ".zprofile" if shell == "zsh" else ".bash_profile" if has_own else ".profile"
    line = f'export PATH={quoted}:"$PATH"'
    return f"{line}; printf '\\n%s\\n' {shlex.quote(line)} >> ~/{profile}"


def installing(package: str) -> str:
    manager = "brew" if sys.platform == "darwin" else "sudo apt-get" if os.geteuid() else "apt-get"
    return f"{manager} install {package}"
