"""Read `towpath.toml`, and refuse what its types alone would let through."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from towpath.model.config import CHORES, ROLES, Config
from towpath.model.errors import BadInput
from towpath.model.secrets import masked
from towpath.project.actions import action_faults
from towpath.project.files import convert, has_hard_space, nearest, read_toml
from towpath.project.floor import require_floor
from towpath.project.globs import glob_fault
from towpath.project.plans import LONGEST

FILE_NAME = "towpath.toml"
MOST_BYTES = 1_000_000
MOST_COMMANDS = 100
COMMANDS = (*CHORES, "test", "lint")
HOMES = dict.fromkeys(COMMANDS, "in [commands]") | dict.fromkeys(ROLES, "in [roles]")

Faults = Iterator[tuple[str, str]]
"""Each is a cause and its fix."""


def load_config(root: Path) -> Config:
    path = root / FILE_NAME
    if not os.path.lexists(path):
        return Config()
    written = read_toml(path, "bad_config", MOST_BYTES)
    require_floor(written.get("min_version"), FILE_NAME)
    config = convert(written, Config, FILE_NAME, HOMES)
    check_config(config)
    return config


def check_config(config: Config) -> None:
    for check in (
        _command_faults,
        _agent_faults,
        _role_faults,
        action_faults,
        _workspace_faults,
        _surface_faults,
        _paid_faults,
    ):
        for cause, fix in check(config):
            raise BadInput("bad_config", f"{FILE_NAME}, {cause}.", fix=fix)


def _command_faults(config: Config) -> Faults:
    if len(config.commands) > MOST_COMMANDS:
        yield f"commands: there are more than the limit of {MOST_COMMANDS}", "Join some in a script."
    known = [*COMMANDS, *(f"{name}_scoped" for name in config.checks)]
    for name, command in config.commands.items():
        check = name.removesuffix("_scoped")
        if not re.fullmatch(r"\w[\w.:-]*", name):
            yield f"commands: {name!r} is not a name", "Use letters, digits, '-' and '_'."
        yield from _text_faults(f"commands.{name}", command)
        if check != name and check not in config.checks:
            yield f"commands.{name}: there is no check {check!r}", f"Add the full check, or remove {name}."
        if check == name and name not in known:
            for meant in (each for each in known if _is_slip(name.lower(), each)):
                yield f"commands: {name!r} is nearly {meant!r}", f"Write {meant!r}, or a name unlike it."


def _text_faults(place: str, command: Sequence[str]) -> Faults:
    if _is_blank(command):
        yield f"{place}: the command is empty", "Write the command, or remove the line."
    if sum(map(len, command)) > (most := LONGEST["check"]):
        yield f"{place}: it is over the limit of {most:,} characters", "Put it in a script, and run that."
    if isinstance(command, str) and has_hard_space(command):
        yield f"{place}: it holds a no-break space", "Type the command again, with plain spaces."


def _is_blank(command: Sequence[str]) -> bool:
    program = command if isinstance(command, str) else "".join(command[:1])
    return not program.strip()


def _is_slip(name: str, meant: str) -> bool:
    """Stricter than `nearest`, as `pytest`, `eslint` and `test2` are fair names for further checks."""
    if name[-1].isdigit() or meant == f"{name}_scoped":
        return False
    return sorted(name) == sorted(meant) or SequenceMatcher(None, name, meant).ratio() >= 0.85


def _agent_faults(config: Config) -> Faults:
    for name, agent in config.agents.items():
        if (agent.command or agent.kind in ("command", "acp")) and _is_blank(agent.command):
            yield f"agents.{name}: it names no program", 'Set command = ["PROGRAM", "ARGUMENT"].'
        if (agent.kind == "plugin") != bool(agent.plugin):
            yield f'agents.{name}: kind = "plugin" and the key plugin go together', "Set both, or neither."
        yield from _variable_faults(f"agents.{name}", agent.env)
        if agent.fallback is not None:
            yield from _reference_faults(config, f"agents.{name}.fallback", agent.fallback)
    for member in config.review.panel:
        yield from _reference_faults(config, "review.panel", member)
    for name, server in config.mcp.items():
        if _is_blank(server.command) == _is_blank(server.url or ""):
            yield f"mcp.{name}: it needs exactly one of command and url", "Set command or url, not both."
        yield from _variable_faults(f"mcp.{name}", server.env)


def _variable_faults(table: str, names: Sequence[str]) -> Faults:
    for number, name in enumerate(names, 1):
        if not re.fullmatch(r"[^\s=$]+", name):  # Not quoted in the error: it may hold a secret.
            fix = 'List names alone, as in env = ["MY_API_KEY"]; the values come from your shell.'
            yield f"{table}.env: entry {number} is not the name of a variable", fix


def _role_faults(config: Config) -> Faults:
    for role, agent in config.roles.items():
        if role not in ROLES:
            near = nearest(role, ROLES)
            fix = f"Did you mean {near!r}?" if near else f"The roles are: {', '.join(ROLES)}."
            yield f"roles: unknown role {role!r}", fix
        yield from _reference_faults(config, f"roles.{role}", agent)


def _reference_faults(config: Config, place: str, agent: str) -> Faults:
    if agent not in config.agents:
        near = nearest(agent, config.agents)
        fix = f"Did you mean {near!r}?" if near else f"Add a table [agents.{agent}] with its kind."
        yield f"{place}: no agent is named {agent!r}", fix


def _workspace_faults(config: Config) -> Faults:
    for entry in config.workspace.copy or ():
        parts = PurePosixPath(entry.strip().lower()).parts
        if not parts or entry.startswith(("/", "~")) or {"..", ".git"} & set(parts):
            fix = 'Give a path from the repository\'s root, as in copy = [".env"].'
            yield f"workspace.copy: {entry!r} is not among the repository's files", fix
    yield from _variable_faults("workspace", config.workspace.env)


def _surface_faults(config: Config) -> Faults:
    for glob in config.plan_review.surfaces:
        if fault := glob_fault(glob):
            yield f"plan_review.surfaces: {glob!r} {fault}", 'Write globs, as in surfaces = ["*.tsx"].'


def _paid_faults(config: Config) -> Faults:
    for name, check in config.paid.items():
        if not re.fullmatch(r"\w[\w.-]*", name):
            yield f"paid: {name!r} is not a name", "Use letters, digits, '-' and '_'."
        for key in ("command", "adapter", "sample"):
            if (text := getattr(check, key)) is not None:
                yield from _text_faults(f"paid.{name}.{key}", text)
        for glob in check.inputs:
            if fault := glob_fault(glob):
                yield f"paid.{name}.inputs: {glob!r} {fault}", 'Write globs, as in inputs = ["evals/**"].'
        yield from _variable_faults(f"paid.{name}", check.env)
        for variable in set(check.env) & set(config.workspace.env):
            yield f"workspace.env: every check would get {variable}", f"Name it only under [paid.{name}]."
        free = {f"commands.{key}": command for key, command in config.commands.items()}
        for place, command in (free | {f"paid.{name}.adapter": check.adapter or ""}).items():
            if check.is_part_of(command):
                yield (
                    f"{place}: it would start the paid check {name}",
                    "Give it a command that costs nothing.",
                )


def differences(old: Config, new: Config) -> list[str]:
    before, after = (dict(_settings(msgspec.to_builtins(config), "")) for config in (old, new))
    lines = (
        f"{key}: {before.get(key, 'not set')} -> {after.get(key, 'not set')}"
        for key in before | after
        if before.get(key) != after.get(key)
    )
    return [masked(line) if line.startswith("notices.") else line for line in lines]


def _settings(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _settings(value, f"{prefix}{key}.")
        elif value is not None:
            text = json.dumps(value, ensure_ascii=False)
            yield prefix + key, text.removesuffix(".0")
