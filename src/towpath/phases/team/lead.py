"""A team's whole run."""

import re

from towpath.engine.decisions import Waiting
from towpath.engine.run import Run
from towpath.model.config import ROLES, Config
from towpath.model.errors import BadInput
from towpath.model.team import OWNER
from towpath.phases.final_review import finish
from towpath.phases.loops import drafts
from towpath.phases.sending import foresee, send
from towpath.phases.setup import set_up
from towpath.phases.setup.needs import check_agents
from towpath.phases.team.ending import may_end
from towpath.phases.team.floor import Floor
from towpath.phases.team.posting import post
from towpath.phases.team.waking import scratch_ref, unsaved_work


async def lead(run: Run) -> None:
    check_roles(run.config)
    check_agents(run.state)
    foresee(run)
    await set_up(run)
    post(run, "goal", "Take the goal in hand.", OWNER)
    with drafts.watching(run):
        while True:
            await Floor(run).work()
            if run.state.open_decisions:
                raise Waiting
            if await may_end(run):
                break
        _tell_of_unsaved_work(run)
        await finish(run)
    await send(run)


def check_roles(config: Config) -> None:
    for name, role in config.team.roles.items():
        place = f"towpath.toml, team.roles.{name}"
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or name in ROLES or name.endswith("_judge"):
            fix = "Use up to 40 small letters, digits and '_', and no name of Towpath's own roles."
            raise BadInput("bad_config", f"{place}: that cannot name a role.", fix=fix)
        if role.agent is not None and role.agent not in config.agents:
            fix = f"Add a table [agents.{role.agent}] with its kind."
            raise BadInput("bad_config", f"{place}: no agent is named {role.agent!r}.", fix=fix)


def _tell_of_unsaved_work(run: Run) -> None:
    for role in run.state.team.rested:
        if unsaved_work(run, role):
            run.note(
                f"The {role} left files that no task landed. They are at {scratch_ref(run.state, role)}."
            )
