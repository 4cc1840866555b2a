"""All that a trial rests on is read and checked before it starts, and never again."""

from collections.abc import Sequence
from pathlib import Path

from towpath.engine.project import Project
from towpath.model.errors import BadInput
from towpath.model.ratchet import Side, TrialBegun
from towpath.phases import launch
from towpath.phases.judges import JUDGES
from towpath.phases.ratchet.cases import gather, pose, shown_in
from towpath.phases.ratchet.overrides import read_prompt
from towpath.phases.setup.needs import require_agent
from towpath.prompts import own


def prepare(
    project: Project,
    request: launch.Request,
    role: str,
    candidate: Path,
    files: Sequence[Path],
    agents: Sequence[str],
) -> TrialBegun:
    config = launch.opening(project, request)[0].config
    current = config.prompts.get(role) or own.built_in(role)
    templates: dict[Side, str] = {"current": current, "candidate": read_prompt(role, candidate)}
    if templates["candidate"].split() == current.split():
        message = f"{candidate} is the {role}'s current prompt, so there is nothing to compare."
        raise BadInput(
            "bad_prompt", message, fix="Edit a copy, and leave [prompts] as it is until that wins."
        )
    agents = tuple(dict.fromkeys(agents or config.agents))
    for name in agents:
        if name not in config.agents:
            fix = f"The agents are: {', '.join(config.agents)}."
            raise BadInput("bad_usage", f"No agent is named {name!r:.80}.", fix=fix)
        require_agent(name, config.agents[name])
    cases = gather(project.repo.root, role, files)
    for case in cases:
        values = JUDGES[role].values(shown_in(case, role))
        for side, text in templates.items():
            own.render(role, text, values, f"For the case {case.id}, the {side} prompt")
    return TrialBegun(role, agents, tuple(pose(project.repo, role, case) for case in cases), templates)
