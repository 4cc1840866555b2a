"""Which login a turn would bill, read from the variables and files that it would get. No secret is shown."""

import os
import re
from pathlib import Path
from typing import Any

from towpath.agents import home
from towpath.model.config import Agent

LOG_IN = {
    "claude": "claude auth login",
    "codex": "codex login",
    "gemini": "gemini",
    "opencode": "opencode auth login",
}
CLAUDE_CLOUDS = {"BEDROCK": "Amazon Bedrock", "VERTEX": "Google Vertex AI", "FOUNDRY": "Microsoft Foundry"}


def vendor_of(agent: Agent) -> str | None:
    programs = (re.sub(r"(-cli|-ai)?(@.*)?$", "", Path(word).name) for word in agent.command)
    return next(
        (name for name in (programs if agent.kind == "acp" else [agent.kind]) if name in LOG_IN), None
    )


def billed(agent: Agent) -> str | None:
    """None if a vendor's program would find no login."""
    match vendor_of(agent):
        case "claude":
            return _claude()
        case "codex":
            return _codex()
        case "gemini":
            return _gemini()
        case "opencode":
            return _opencode(agent)
    if agent.kind == "host":
        return "whatever pays for the host, which Towpath cannot meter"
    given = ", ".join(f"${name}" for name in agent.env if os.environ.get(name))
    return f"the key in {given}" if given else "only what it finds itself, as it is given no key"


def _claude() -> str | None:
    folder = _place("CLAUDE_CONFIG_DIR", ".claude")
    settings = home.settings(folder / "settings.json", ("env", "apiKeyHelper"))
    env = dict(os.environ) | _table(settings, "env")
    for switch, cloud in CLAUDE_CLOUDS.items():
        if env.get(f"CLAUDE_CODE_USE_{switch}") not in (None, "", "0", "false"):
            return f"your {cloud} account"

    def variable(name: str) -> str | None:
        where = f" (set in {folder / 'settings.json'})" * (name in _table(settings, "env"))
        return f"the key in ${name}{where}" if env.get(name) else None

    account = home.settings(
        _place("CLAUDE_CONFIG_DIR", "") / ".claude.json", ("oauthAccount", "primaryApiKey")
    )
    saved = _table(home.settings(folder / ".credentials.json", ["*"]), "claudeAiOauth")
    email = _table(account, "oauthAccount").get("emailAddress")
    plan = " ".join(
        map(str, filter(None, (saved.get("subscriptionType"), "subscription", email and f"of {email}")))
    )
    return (
        variable("ANTHROPIC_AUTH_TOKEN")
        or variable("ANTHROPIC_API_KEY")
        or (settings.get("apiKeyHelper") and "the key that your apiKeyHelper prints")
        or (env.get("CLAUDE_CODE_OAUTH_TOKEN") and "the subscription of $CLAUDE_CODE_OAUTH_TOKEN")
        or (saved and f"the Claude {plan}")
        or (account.get("primaryApiKey") and "the Console key that Claude Code saved")
        or (email and f"the Claude account of {email}")
        or None
    )


def _codex() -> str | None:
    folder = _place("CODEX_HOME", ".codex")
    config = home.settings(folder / "config.toml", ["model_provider*"])
    name = config.get("model_provider", "openai")
    if name != "openai" and not (provider := _table(config, "model_providers", name)).get(
        "requires_openai_auth"
    ):
        key = provider.get("env_key")
        return _first(key, dotenv=folder / ".env") if key else f"its provider {name}"
    saved = home.settings(folder / "auth.json", ["*"])
    is_key = saved.get("OPENAI_API_KEY") and saved.get("auth_mode") != "chatgpt"
    return (
        _first("CODEX_API_KEY", "CODEX_ACCESS_TOKEN")
        or (is_key and f"the API key in {folder / 'auth.json'}")
        or (saved.get("tokens") and f"the ChatGPT subscription in {folder / 'auth.json'}")
        or None
    )


def _gemini() -> str | None:
    folder = _place("GEMINI_CLI_HOME", "") / ".gemini"
    chosen = _table(home.settings(folder / "settings.json", ["security"]), "security", "auth").get(
        "selectedType"
    )
    if chosen == "oauth-personal":
        return f"the Google account in {folder}" if any(folder.glob("*cred*.json")) else None
    if chosen not in (None, "gemini-api-key"):
        return f"your Google Cloud project ({chosen})"
    return _first("GEMINI_API_KEY", "GOOGLE_API_KEY", dotenv=folder / ".env")


def _opencode(agent: Agent) -> str | None:
    folder = _place("XDG_CONFIG_HOME", ".config") / "opencode"
    config: dict[str, Any] = {}
    for name in ("config.json", "opencode.json", "opencode.jsonc"):
        config |= home.settings(folder / name, ("model", "provider"))
    provider = (agent.model or str(config.get("model", ""))).partition("/")[0]
    if key := str(_table(config, "provider", provider, "options").get("apiKey", "")):
        named = re.fullmatch(r"\{env:(\w+)\}", key)
        return _first(named[1]) if named else f"the key for {provider} in {folder}"
    path = _place("XDG_DATA_HOME", ".local/share") / "opencode/auth.json"
    if saved := home.settings(path, [provider or "*"]):
        return f"the login for {' or '.join(saved)} in {path}"
    return _first(f"{provider.upper().replace('-', '_')}_API_KEY", "OPENCODE_API_KEY")


def _first(*variables: str, dotenv: Path | None = None) -> str | None:
    saved = dotenv.read_text(errors="replace") if dotenv and dotenv.is_file() else ""
    in_shell = (f"the key in ${name}" for name in variables if os.environ.get(name))
    in_file = (f"the key {name} in {dotenv}" for name in variables if f"{name}=" in saved)
    return next(in_shell, None) or next(in_file, None)


def _place(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def _table(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}
