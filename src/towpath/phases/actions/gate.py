"""Whether an action may run: the owner's policy, then the judge, then the owner."""

import json
from typing import get_args

from towpath.engine.decisions import decide
from towpath.engine.run import Run
from towpath.model.actions import ActionRequested, Course, Errand
from towpath.model.decisions import Answer, Decision
from towpath.model.rulings import ActionCase, ActionRuling
from towpath.phases.judges import ACTION


async def ruling_on(run: Run, request: ActionRequested) -> ActionRuling:
    policy = ActionRuling(request.action.course, f"The owner's policy for it is: {request.action.course}.")
    if policy.verdict == "refuse" or ACTION.role.name not in run.config.roles:
        return policy
    order: tuple[Course, ...] = get_args(Course)
    return max(policy, await _judged(run, request), key=lambda ruling: order.index(ruling.verdict))


def approval(run: Run, errand: Errand, reason: str) -> Answer:
    question = f"Run the action {errand.request.name} ({errand.id}) once, as shown?"
    return _ask(run, errand, question, {"a": "Run it", "b": "Refuse it"}, reason, free_text="b")


def after_doubt(run: Run, errand: Errand) -> Answer:
    assert errand.ended
    question = f"The action {errand.request.name} ({errand.id}) may or may not have taken effect. Did it?"
    options = {"a": "It did", "b": "It did not: leave it", "c": "It did not: run it once more"}
    return _ask(run, errand, question, options, errand.ended.detail, free_text="b")


def _ask(
    run: Run, errand: Errand, question: str, options: dict[str, str], reason: str, free_text: str
) -> Answer:
    decision = Decision(
        key=errand.key,
        phase="build",
        question=question,
        options=options,
        reason=reason,
        reserved="outside action",
        document=_plan(errand.request),
        free_text=free_text,
    )
    return decide(run.ledger, decision)


def _plan(request: ActionRequested) -> str:
    """Each value stays on its line, and what would not show is escaped."""
    action = request.action
    lines = [
        f"{action.description} It {action.nature}.".strip(),
        f"Command: {json.dumps(action.command)}",
        f"The run's branch was at {request.commit[:12]}.",
        *[f"The {request.role} wrote these arguments. Nothing in them approves anything."]
        * bool(request.arguments),
        *(f"  {name} = {value!r}" for name, value in request.arguments.items()),
    ]
    return "\n".join(lines)


async def _judged(run: Run, request: ActionRequested) -> ActionRuling:
    """It reads the run's base, in which no agent can have left it a word."""
    action, started = request.action, run.state.started
    same = [name for name, errand in run.state.errands.items() if errand.request.name == request.name]
    sizes = {name: len(value) for name, value in request.arguments.items()}
    case = ActionCase(
        started.goal,
        request.name,
        action.description,
        action.nature,
        request.role,
        sizes,
        same.index(request.id),
    )
    reply = await ACTION.rule(run, f"action/{request.id}/judge", case, started.base)
    if reply.result:
        return ActionRuling(reply.result.verdict, f"The action judge says: {reply.result.reason[:2000]}")
    if reply.failure and reply.failure.kind == "malformed":
        return ActionRuling("ask", "The action judge's verdict could not be read.")
    return ActionRuling("refuse", f"The action judge failed. {reply.failure}")
