"""What a planner's plan must hold to. A plan file is the owner's own word, and need only be well formed."""

import re
from collections.abc import Iterable, Iterator

from towpath.engine.run import Run
from towpath.model.errors import BadInput
from towpath.model.plan import Plan, Task
from towpath.model.thinking import Intent, Veto
from towpath.phases.gates import refusal
from towpath.phases.quoting import affirms
from towpath.project.plans import plan_faults
from towpath.project.repositories import check_repositories

SENSITIVE = re.compile(
    r"(?<![a-z])(o?auth(?!ors?\b)|log[ -]?in|sign[ -]?(?:in|up)|sso\b|jwt|password|credential|permission"
    r"|payment|billing|checkout|refund|stripe|migrat|alter table"
    r"|concurren|thread|mutex|deadlock|race\b|lock(?:s|ing)?\b)[a-z]*",
    re.IGNORECASE,
)
"""Signs of authentication, payments, migrations and concurrency. A false alarm costs only a review."""
CANNOT_FAIL = re.compile(r"(?:^|[;|\n])\s*(?:true|:|exit 0|(?:echo|printf|tee|tail)\b[^;&|\n]*)[\s;]*\Z")
"""A command whose last word on the matter is always success."""


def plan_fault(intent: Intent, plan: Plan) -> str | None:
    return refusal([*soundness_faults(plan), *_faults(intent, plan)])


def soundness_faults(plan: Plan) -> Iterator[str]:
    """In every lane."""
    yield from (f"{cause} {fix}" for cause, fix in plan_faults(plan))
    for task in (task for task in plan.tasks if task.review == "none"):
        if sign := SENSITIVE.search(" ".join((task.title, task.brief, *task.files))):
            yield f'Task "{task.id}" deals with "{sign[0]}", so its review cannot be none.'


def repository_fault(run: Run, plan: Plan) -> str | None:
    try:
        if run.state.sides:
            check_repositories(plan.tasks, run.config.repositories)
    except BadInput as error:
        return f"{error.problem.message} {error.problem.fix}"
    return None


def broken_vetoes(vetoes: Iterable[Veto], subject: str, texts: Iterable[str]) -> Iterator[str]:
    text = "\n".join(texts)
    for veto in vetoes:
        for sign in (sign.strip() for sign in veto.signs if affirms(text, sign)):
            yield f'{subject} names "{sign}", against the veto "{veto.words}".'


def _faults(intent: Intent, plan: Plan) -> Iterator[str]:
    for criterion in intent.criteria:
        owners = [task for task in plan.tasks if criterion.id in task.covers]
        if not owners:
            yield f"No task covers the criterion {criterion.id}."
        elif all(map(_cannot_prove, owners)):
            owner = owners[0]
            yield f'Nothing would fail without {criterion.id}: task "{owner.id}" {_cannot_prove(owner)}.'
    for task in plan.tasks:
        carried = {each.need for each in task.interfaces if each.carries.strip()}
        for need in (need for need in task.needs if need not in carried):
            yield f'Task "{task.id}" needs "{need}", and `interfaces` does not say what that carries.'
        texts = (
            task.title,
            task.brief,
            task.verify or "",
            *task.files,
            *task.checks,
            *(i.carries for i in task.interfaces),
        )
        yield from broken_vetoes(intent.vetoes, f'Task "{task.id}"', texts)
    yield from broken_vetoes(intent.vetoes, "A command", [*plan.declared_commands.values(), *plan.health])
    yield from _walkthrough_faults(intent, plan)
    met = {risk.id for risk in plan.risks if risk.tasks}
    yield from (f"The risk {risk.id} is given to no task." for risk in intent.risks if risk.id not in met)


def _cannot_prove(task: Task) -> str | None:
    """As far as can be told before it is built. The build then runs `verify` without the work."""
    if not task.verify:
        return "has no verify"
    if task.refactor:
        return "is a refactor, whose verify passes already"
    is_hollow = CANNOT_FAIL.search(task.verify.strip()) and not re.search(
        r"pipefail|set -e|exit [^0]", task.verify
    )
    return "has a verify that cannot fail" if is_hollow else None


def _walkthrough_faults(intent: Intent, plan: Plan) -> Iterator[str]:
    walked = {walk.surface for walk in plan.walkthroughs}
    yield from (
        f"The surface {each!r:.200} has no walkthrough." for each in intent.surfaces if each not in walked
    )
    for walk in plan.walkthroughs:
        parts = {
            "steps": "".join(walk.steps),
            **{f"{name} state": seen for name, seen in walk.states.items()},
        }
        for name in (name for name, text in parts.items() if text.strip().lower() in ("", "-", "n/a", "tbd")):
            yield f"The walkthrough of {walk.surface!r:.200} leaves out its {name}."
