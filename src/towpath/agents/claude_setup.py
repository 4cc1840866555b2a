"""Starting Claude Code with the owner's login and instructions, and none of their hooks or servers."""

import json
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from towpath.agents import home
from towpath.agents.base import Invocation, Launch
from towpath.agents.login import Login
from towpath.agents.permissions import stems
from towpath.agents.schema import strict

VARIABLES = (
    "ANTHROPIC_*",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_*",
    "CLAUDE_CODE_SKIP_*_AUTH",
    "CLAUDE_CODE_CLIENT_*",
    "CLAUDE_CODE_DISABLE_*",
    "CLAUDE_CODE_*_MODEL",
    "CLAUDE_CODE_EFFORT_LEVEL",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
    "MAX_THINKING_TOKENS",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
)
CLOUDS = {  # the switch: the variables and the directory that hold that cloud's login
    "CLAUDE_CODE_USE_BEDROCK": (("AWS_*",), ".aws"),
    "CLAUDE_CODE_USE_VERTEX": (("GOOGLE_*", "GCLOUD_*", "CLOUD_ML_*", "VERTEX_*"), ".config/gcloud"),
    "CLAUDE_CODE_USE_FOUNDRY": (("AZURE_*",), ".azure"),
}
HELPERS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
SETTINGS = (*HELPERS, "env", "model*", "effortLevel", "alwaysThinkingEnabled", "forceLogin*", "permissions")
ACCOUNT = ("oauthAccount", "primaryApiKey", "userID")
FIXED = {"CLAUDE_CODE_MAX_RETRIES": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1", "DISABLE_AUTOUPDATER": "1"}


def login(turn: Invocation) -> Login:
    owners = turn.owner_path("CLAUDE_CONFIG_DIR", ".claude") / ".credentials.json"
    return Login(owners, turn.home, ".claude/.credentials.json", "expiresAt")


def prepare(turn: Invocation, session: str | None) -> Launch:
    theirs, ours = turn.owner_path("CLAUDE_CONFIG_DIR", ".claude"), turn.home / ".claude"
    settings = home.settings(theirs / "settings.json", SETTINGS)
    readable = [*home.share(theirs, ours, "*.md", "rules", "skills", "agents", "commands")]
    for name in settings.keys() & HELPERS:
        readable += _files_named(settings[name], turn.owner_home)
        settings[name] = f"export HOME={shlex.quote(str(turn.owner_home))}; {settings[name]}"
    settings["permissions"] = {"deny": settings.get("permissions", {}).get("deny", [])}
    home.write(ours / "settings.json", settings)
    account = home.settings(turn.owner_path("CLAUDE_CONFIG_DIR", "") / ".claude.json", ACCOUNT)
    home.write(turn.home / ".claude.json", account)
    home.keep(ours / "projects", turn.memory / "claude")

    env = turn.variables(VARIABLES) | FIXED
    for switch, (variables, directory) in CLOUDS.items():
        if (env | settings.get("env", {})).get(switch) not in (None, "", "0", "false"):
            env |= turn.variables(variables)
            readable += home.share(turn.owner_home, turn.home, directory)
    if turn.confined:
        env["IS_SANDBOX"] = "1"  # without it, root may not turn permissions off
    writable: tuple[Path, ...] = ()
    if sys.platform == "darwin":
        writable = home.share(turn.owner_home, turn.home, "Library/Keychains")
        if "CLAUDE_CONFIG_DIR" in turn.environ:  # the keychain item is named after it
            env["CLAUDE_SECURESTORAGE_CONFIG_DIR"] = str(theirs)
    return Launch(_argv(turn, session), env, writable, tuple(readable))


def _argv(turn: Invocation, session: str | None) -> list[str]:
    servers = {
        name: {"type": "http", "url": server.url}
        if server.url
        else {"command": server.command[0], "args": server.command[1:]}
        for name, server in turn.mcp.items()
    }
    mode = "bypassPermissions" if turn.confined else "dontAsk" if turn.read_only else "acceptEdits"
    options = {
        "--output-format": "stream-json",
        "--json-schema": json.dumps(strict(turn.schema)),
        "--max-budget-usd": f"{max(turn.usd, 1e-6):f}",
        "--permission-mode": mode,
        "--setting-sources": "user,project",
        "--settings": home.write(turn.exchange / "settings.json", _overrides(turn)),
        "--mcp-config": home.write(turn.exchange / "mcp.json", {"mcpServers": servers}),
        "--tools": "Read,Grep,Glob,Skill" + ",Bash" * turn.confined if turn.read_only else None,
        "--model": turn.agent.model,
        "--resume": session,
    }
    flags = [f"{name}={value}" for name, value in options.items() if value]
    return [*(turn.agent.command or ["claude"]), "-p", "--verbose", "--strict-mcp-config", *flags]


def _overrides(turn: Invocation) -> dict[str, Any]:
    """These outrank the project's settings."""
    overrides: dict[str, Any] = {"disableAllHooks": True, "autoMemoryEnabled": False, "env": FIXED}
    if turn.confined:
        return overrides | {"sandbox": {"enabled": False}}
    allowed = ["Skill", *(f"mcp__{name}" for name in turn.mcp)]
    if not turn.read_only:  # acceptEdits covers rm and mkdir, and Claude keeps all of them in the workspace
        for stem in (*stems(turn.commands), "mv", "git rm", "git mv"):
            parts = {stem, *re.split(r"\s*(?:&&|\|\||;|\|)\s*", stem)} - {""}
            allowed += (f"Bash({part}{rest})" for part in sorted(parts) for rest in ("", " *"))
    return overrides | {"permissions": {"allow": allowed}}


def _files_named(command: str, owner_home: Path) -> list[Path]:
    """A key helper's script often lives in the directory that the sandbox hides."""
    expanded = re.sub(r"~(?=/)|\$HOME|\$\{HOME\}", lambda _: str(owner_home), command)
    paths = (Path(word) for word in re.findall(r"/[^\s'\";|&)]+", expanded))
    return [path.resolve() for path in paths if path.is_relative_to(owner_home) and path.is_file()]
