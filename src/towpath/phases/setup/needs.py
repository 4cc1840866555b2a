"""What a run needs of the machine. Its set-up and `towpath doctor` both ask here."""

import os
from functools import cache
from pathlib import Path

from towpath.agents import KNOWN, check_agent
from towpath.agents.billing import billed
from towpath.git.program import Git
from towpath.model.config import Agent, Config
from towpath.model.errors import Refused
from towpath.model.state import State
from towpath.phases.setup.paths import installing, off_path
from towpath.project.floor import numbers

OLDEST_GIT = "2.39"


@cache
def require_git() -> str:
    """Gives its version."""
    try:
        version = Git(Path("/")).line("--version").removeprefix("git version ")
    except Refused as error:
        raise off_path(["git"]) or Refused("git_failed", f"{error}", fix=installing("git")) from error
    if numbers(version) < numbers(OLDEST_GIT):
        raise Refused(
            "git_too_old", f"git is {version}; {OLDEST_GIT} or newer is needed.", fix=installing("git")
        )
    return version


def no_agent() -> Refused:
    message = "No agent program was found on PATH, and towpath.toml names none. `towpath demo` needs none."
    fix = "npm install --global @anthropic-ai/claude-code    # or @openai/codex"
    return off_path(KNOWN) or Refused("agent_missing", message, fix=fix)


def agents_in_use(config: Config, *leads: str) -> list[str]:
    """With their stand-ins. `leads` are the roles that this kind of run adds."""
    roles = {"coder", "reviewer", *leads, *config.roles.keys() - {"planner"}}
    fallbacks = (agent.fallback for agent in config.agents.values() if agent.fallback)
    return sorted({*map(config.agent_for, roles), *config.review.panel, *fallbacks})


def require_agent(name: str, agent: Agent) -> str | None:
    """Gives the login that it would bill."""
    try:
        check_agent(name, agent, os.environ)
    except Refused as error:
        raise off_path(agent.command[:1] or [agent.kind]) or error from None
    return billed(agent)


def check_agents(state: State) -> None:
    """Refuse a run for which an agent could not start. A worker looks at its own."""
    if state.config.runner.kind != "local":
        return
    started = state.started
    leads = {"team": ["manager", *state.config.team.roles], "loop": []}.get(started.kind, ["planner"])
    for name in agents_in_use(state.config, *([] if started.plan else leads)):
        require_agent(name, state.config.agents[name])
