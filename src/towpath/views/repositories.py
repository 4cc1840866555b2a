"""Where a run stands in each of its repositories."""

import shlex
from collections.abc import Iterator
from typing import Any

from towpath.model.state import State
from towpath.views import columns, counted
from towpath.views.shipping import shipping_data


def repositories_data(state: State) -> list[dict[str, Any]]:
    """Empty for a run in one repository."""
    return [
        {
            "name": line.name,
            "path": _path(line),
            "branch": line.started.branch,
            "base": line.started.base,
            "head": line.tip,
            "tasks": [name for name in state.tasks if line.owns(name)],
            "flaky": sorted(line.flaky),
            "shipping": shipping_data(line),
        }
        for line in _several(state)
    ]


def repositories_lines(state: State) -> list[str]:
    return columns(
        [[line.name, counted(len(line.entries), "commit"), line.started.branch] for line in _several(state)]
    )


def steps_elsewhere(state: State) -> Iterator[tuple[str, str]]:
    """What to do next about the work in the other repositories."""
    for side in (side for side in state.sides.values() if side.entries):
        git, branch = f"git -C {shlex.quote(_path(side))}", shlex.quote(side.started.branch)
        shipment = side.shipment
        yield f"{git} log -p {side.started.base[:12]}..{branch}", f"# show the work in {side.name}"
        if shipment.pull and not shipment.merge:
            yield f"towpath watch {state.id}", "# follow the pull request"
        elif not shipment.merge:
            yield f"{git} merge {branch}", "# merge it"


def _several(state: State) -> list[State]:
    return state.lines if state.sides else []


def _path(line: State) -> str:
    return line.config.repositories[line.name].path
