"""Starting Codex with the owner's login and instructions, and none of their hooks or servers."""

from typing import Any

import tomlkit

from towpath.agents import home
from towpath.agents.base import Invocation, Launch
from towpath.agents.login import Login
from towpath.agents.schema import strict

VARIABLES = ("OPENAI_*", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_CA_*", "CODEX_*_URL_OVERRIDE")
SETTINGS = (
    "model*",
    "*_base_url",
    "*instructions",
    "project_doc_*",
    "forced_*",
    "service_tier",
    "personality",
    "web_search",
    "analytics",
    "features",
)
FEATURES_OFF = ("hooks", "plugins", "apps", "memories", "unbounded_connection_retries")
RETRIES = {"request_max_retries": 0, "stream_max_retries": 0}


def login(turn: Invocation) -> Login:
    owners = turn.owner_path("CODEX_HOME", ".codex") / "auth.json"
    return Login(owners, turn.home, ".codex/auth.json", "last_refresh")


def prepare(turn: Invocation, thread: str | None) -> Launch:
    theirs, ours = turn.owner_path("CODEX_HOME", ".codex"), turn.home / ".codex"
    config = home.settings(theirs / "config.toml", SETTINGS)
    readable = home.share(theirs, ours, "*.md", ".env", "skills/[!.]*")
    readable += home.share(turn.owner_home, turn.home, ".agents/skills")
    for name in ("model_instructions_file", "model_catalog_json"):
        if name in config:
            config[name] = str(theirs / config[name].replace("~/", f"{turn.owner_home}/"))
            readable += (theirs / config[name],)
    config["features"] = config.get("features", {}) | dict.fromkeys(FEATURES_OFF, False)
    provider = _provider(config)
    named = [provider.get("env_key", ""), *provider.get("env_http_headers", {}).values()]
    home.write(ours / "config.toml", tomlkit.dumps(config | _overrides(turn)))
    home.keep(ours / "sessions", turn.memory / "codex")

    sandbox = "danger-full-access" if turn.confined else "read-only" if turn.read_only else "workspace-write"
    schema = home.write(turn.exchange / "schema.json", strict(turn.schema))
    argv = [*(turn.agent.command or ["codex"]), "exec", "--json", "--skip-git-repo-check"]
    argv += [f"--sandbox={sandbox}", f"--output-schema={schema}"]
    argv += [f"--cd={turn.workspace}"]  # or a resumed thread goes back to the directory where it began
    argv += [f"--model={turn.agent.model}"] if turn.agent.model else []
    argv += ["resume", thread, "-"] if thread else ["-"]
    return Launch(argv, turn.variables([*VARIABLES, *named]), readable=readable)


def _provider(config: dict[str, Any]) -> dict[str, Any]:
    """Turn the provider's retries off. The built-in one takes no settings, so its twin stands in."""
    providers = config.setdefault("model_providers", {})
    if config.get("model_provider", "openai") == "openai":
        config["model_provider"] = "openai-direct"
        providers["openai-direct"] = {
            "name": "OpenAI",
            "requires_openai_auth": True,
            "env_http_headers": {
                "OpenAI-Organization": "OPENAI_ORGANIZATION",
                "OpenAI-Project": "OPENAI_PROJECT",
            },
        } | ({"base_url": config["openai_base_url"]} if "openai_base_url" in config else {})
    provider: dict[str, Any] = providers.get(config["model_provider"], {})
    if "name" in provider:
        provider |= RETRIES
    return provider


def _overrides(turn: Invocation) -> dict[str, Any]:
    servers: dict[str, dict[str, Any]] = {
        name: {"url": server.url}
        if server.url
        else {"command": server.command[0], "args": server.command[1:], "env_vars": server.env}
        for name, server in turn.mcp.items()
    }
    return {
        "approval_policy": "never",
        "allow_login_shell": False,  # a login shell would reset PATH
        "check_for_update_on_startup": False,
        "sandbox_workspace_write": {
            "network_access": True,
            "exclude_slash_tmp": True,
            "writable_roots": [str(turn.home)],
        },
        "mcp_servers": {
            name: server | {"default_tools_approval_mode": "approve"} for name, server in servers.items()
        },
    }
