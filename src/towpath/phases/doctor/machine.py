"""The rows that need no repository."""

import os
import platform
import shutil
import sys
import sysconfig
from pathlib import Path

from towpath import __version__
from towpath.agents.billing import LOG_IN, vendor_of
from towpath.engine.project import state_directory
from towpath.engine.run import LEAST_FREE_BYTES
from towpath.model.config import Agent, SandboxSettings
from towpath.model.errors import Refused
from towpath.phases.doctor.rows import Caution
from towpath.phases.setup.needs import require_agent
from towpath.phases.setup.paths import installing, not_on_path, off_path
from towpath.process.brief import briefly
from towpath.sandbox import Sandbox
from towpath.views import one_line

PATIENCE = 30
AMPLE_BYTES = 1 << 30


def python() -> str:
    """Jobs, hooks and detached runs start as this one does."""
    started = briefly([sys.executable, "-Pm", "towpath", "--version"], PATIENCE)
    if started.status or __version__ not in started.output:
        message = (
            f"{sys.executable} cannot start Towpath anew, as a detached run does: {one_line(started.output)}"
        )
        raise Caution("interpreter_unusable", message, fix="towpath upgrade")
    return f"{platform.python_version()} at {sys.executable}"


def agent(name: str, settings: Agent) -> str:
    login, vendor = require_agent(name, settings), vendor_of(settings)
    if not vendor:  # Nothing says that its program would take `--version` for a question.
        return f"{settings.command[0] if settings.command else settings.kind}; bills {login}"
    program = [word for word in settings.command or [vendor] if word not in ("acp", "--acp")]
    asked = briefly([*program, "--version"], PATIENCE)
    if asked.status:
        message = f"{program[0]} does not give its version: {one_line(asked.output)}"
        raise Caution("agent_unwell", message, fix=f"{vendor} --version")
    found = f"{shutil.which(program[0])} {one_line(asked.output.strip().rpartition(os.linesep)[2], 60)}"
    if not login:
        raise Caution("login_missing", f"{found} has no login that a turn could use.", fix=LOG_IN[vendor])
    return f"{found}; bills {login}"


def sandbox(settings: SandboxSettings) -> str:
    chosen = Sandbox.choose(settings, state_directory(), os.environ)
    if chosen.unprotected:
        turn_on = 'Set `mode = "auto"` under [sandbox] in towpath.toml.'
        fix = turn_on if settings.mode == "off" else installing("bubblewrap")
        raise Caution("sandbox_weak", chosen.unprotected, fix=fix)
    return chosen.name


def gh() -> str:
    """It asks for the saved token, and not whether GitHub still takes it, so it works offline."""
    if not shutil.which("gh"):
        stray = off_path(["gh"])
        if stray:
            raise Caution("not_on_path", f"{stray}", fix=stray.problem.fix)
        raise Caution("gh_missing", "`gh` is not on PATH. Only pull requests need it.", fix=installing("gh"))
    version = briefly(["gh", "--version"], PATIENCE).output.partition("\n")[0]
    if briefly(["gh", "auth", "token"], PATIENCE).status:
        raise Caution(
            "github_login", "`gh` is not logged in. Only pull requests need it.", fix="gh auth login"
        )
    return f"{version}, logged in"


def disk(*others: Path) -> str:
    state = next(path for path in (state_directory(), *state_directory().parents) if os.path.exists(path))  # noqa: PTH110
    if not state.is_dir() or not os.access(state, os.W_OK):
        message = f"The state directory {state_directory()} cannot be written."
        raise Refused("state_unusable", message, fix='export TOWPATH_HOME="$HOME/.towpath"')
    free, place = min((shutil.disk_usage(place).free, place) for place in (state, *others))
    room = f"{free / 1e9:,.1f} GB free at {place}"
    if free < LEAST_FREE_BYTES:
        raise Refused("disk_full", f"There is {room}.", fix="towpath gc")
    if free < AMPLE_BYTES:
        raise Caution("disk_low", f"There is only {room}.", fix="towpath gc")
    return room


def fresh_shell(programs: list[str]) -> str:
    """Whether a new login would find what this shell does."""
    shell = os.environ.get("SHELL") or "/bin/sh"
    env = {name: os.environ[name] for name in ("HOME", "USER", "LOGNAME", "SHELL") if name in os.environ}
    asked = briefly(
        [shell, "-lic", "echo; /usr/bin/env"], PATIENCE, env=env | {"PATH": os.defpath, "TERM": "dumb"}
    )
    paths = [line.removeprefix("PATH=") for line in asked.output.splitlines() if line.startswith("PATH=")]
    if not paths:
        raise Caution(
            "shell_unwell", f"A new {shell} did not give its PATH.", fix=f"{shell} -lic 'echo $PATH'"
        )
    ours = os.pathsep.join((os.environ.get("PATH", ""), sysconfig.get_path("scripts")))
    found = {program: place for program in programs if (place := shutil.which(program, path=ours))}
    for program, place in found.items():
        if not shutil.which(program, path=paths[-1]):
            stray = not_on_path(Path(place), f"the PATH of a new {shell}")
            raise Caution("not_on_path", f"{stray}", fix=stray.problem.fix)
    return f"a new {shell} finds {', '.join(found)}"
