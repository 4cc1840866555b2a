"""The agent programs, one adapter a kind. A vendor's module loads only when a turn needs it."""

import pkgutil
import shutil
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from towpath.agents.base import Adapter, Invocation, Launch
from towpath.agents.plugins import load_plugin
from towpath.model.config import Agent
from towpath.model.errors import Refused

__all__ = [
    "INSTRUCTIONS",
    "OURSELVES",
    "Adapter",
    "Invocation",
    "Launch",
    "adapter_for",
    "check_agent",
    "installed",
]

OURSELVES = (Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[1])
"""What a turn reads to run our tools and the ACP bridge."""

INSTRUCTIONS = (
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    "/CONTEXT.md",
    ".agents",
    ".claude",
    ".codex",
    ".gemini",
    ".opencode",
    "/.mcp.json",
    "/opencode.json",
    "/opencode.jsonc",
)
"""Globs of the workspace paths that some program loads as instructions, settings, plugins or hooks."""

KNOWN = {
    "claude": Agent("claude"),
    "codex": Agent("codex"),
    "gemini": Agent("acp", ("gemini", "--acp")),
    "opencode": Agent("acp", ("opencode", "acp")),
}


def adapter_for(invocation: Invocation) -> Adapter:
    kind = invocation.agent.kind
    adapter: type[Adapter] = (
        _plugin(invocation.agent)
        if kind == "plugin"
        else pkgutil.resolve_name(f"{__name__}.{kind}:{kind.title()}Adapter")
    )
    return adapter(invocation)


def installed(environ: Mapping[str, str]) -> dict[str, Agent]:
    """The known agents that could run here, best first."""
    return {
        name: agent for name, agent in KNOWN.items() if _on_path(name, environ) and not _lacks_extra(agent)
    }


def check_agent(name: str, agent: Agent, environ: Mapping[str, str]) -> None:
    """Refuse an agent that could not start."""
    if agent.kind == "plugin":
        _plugin(agent)
    if agent.kind == "host" or (agent.kind == "plugin" and not agent.command):
        return
    setting = f"`command` under [agents.{name}] in towpath.toml"
    if not agent.command and agent.kind not in KNOWN:
        raise Refused("agent_missing", f"The agent {name} names no program.", fix=f"Set {setting}.")
    program = agent.command[0] if agent.command else agent.kind
    in_workspace = "/" in program and not Path(program).is_absolute()
    if not in_workspace and not _on_path(program, environ):
        raise Refused(
            "agent_missing",
            f"The agent {name} needs the program {program}, which was not found or is not executable.",
            fix=f"Install it, or give its full path as {setting}.",
        )
    if _lacks_extra(agent):
        raise Refused(
            "acp_missing",
            f"The agent {name} speaks ACP, and Towpath was installed without its acp extra.",
            fix="Install agent-client-protocol beside Towpath: `pipx inject towpath agent-client-protocol`, "
            "or `pip install agent-client-protocol` in its virtual environment.",
        )


def _plugin(agent: Agent) -> type[Adapter]:
    adapter = load_plugin("agents", agent.plugin or "")
    if not (isinstance(adapter, type) and issubclass(adapter, Adapter)):
        message = f"The plugin {agent.plugin} is not a subclass of towpath.api.Adapter."
        raise Refused("plugin_unusable", message, fix="Mend that plugin's entry point.")
    return adapter


def _on_path(program: str, environ: Mapping[str, str]) -> bool:
    return shutil.which(program, path=environ.get("PATH", "")) is not None


def _lacks_extra(agent: Agent) -> bool:
    return agent.kind == "acp" and find_spec("acp") is None
