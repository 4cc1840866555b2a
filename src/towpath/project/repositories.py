"""Refuse a list of repositories, or a plan, that names one wrongly."""

import re
from collections.abc import Collection, Iterable

from towpath.model.errors import BadInput
from towpath.model.plan import Task
from towpath.project.files import nearest

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
TAKEN = ("tree", "home", "tmp", "caches", "lock", "index", "empty")
"""A repository is checked out beside these parts of a workspace."""
MOST = 20


def check_names(names: Collection[str]) -> None:
    if len(names) > MOST:
        message = f"towpath.toml lists {len(names)} repositories; the limit is {MOST}."
        raise BadInput("bad_config", message, fix="List only those that the work needs.")
    seen = set(TAKEN)
    for name in names:
        if not NAME.fullmatch(name) or name.lower() in seen:
            fix = f"Use letters, digits, '-' and '_', unlike any other name and unlike {', '.join(TAKEN)}."
            raise BadInput(
                "bad_config", f"towpath.toml, repositories: {name!r:.80} cannot be a name.", fix=fix
            )
        seen.add(name.lower())


def check_repositories(tasks: Iterable[Task], names: Collection[str]) -> None:
    for task in tasks:
        if task.repo and task.repo not in names:
            near = nearest(task.repo, names)
            fix = f"Did you mean {near!r}?" if near else f"The repositories are: {', '.join(names)}."
            message = f'Task "{task.id}" is in {task.repo!r:.120}, which the project does not list.'
            raise BadInput(
                "bad_plan", message, fix=fix if names else "List it in [repositories], or leave out repo."
            )
