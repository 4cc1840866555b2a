"""The turns that write: a revision, and runnable tasks for a plan in Markdown."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from towpath import prompts
from towpath.engine import documents
from towpath.engine.ledger import Ledger
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model import digest
from towpath.model.plan import Plan
from towpath.model.plan_review import ALONE, PlanReview, Redraft
from towpath.phases.gates import consult, refusal
from towpath.phases.plan_review.outline import Outline
from towpath.phases.plan_review.reality import Doubt
from towpath.phases.plan_review.revision import Revision, listed
from towpath.phases.think.plan_gate import soundness_faults
from towpath.project.plans import plan_faults
from towpath.views.matters import Matter, accepted, matters
from towpath.views.plan_review_forecast import Forecast

PLAN_REVISER, TEXT_REVISER = Role("reviser", Plan), Role("reviser", Redraft)
EXPORTER = Role("planner", Plan)
HEADING = "The plan's review requires:"

Gate = Callable[[Plan], str | None]


def keep_for_editing(ledger: Ledger, review: str, version: int, outline: Outline) -> Path:
    """A version that an agent wrote has a file of its own, outside the owner's checkout."""
    path = documents.path_of(ledger, f"{review}-v{version}").with_suffix(".toml" if outline.plan else ".md")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(outline.text.encode())
    return path


async def draft(run: Run, review: PlanReview, intent: str, doubts: list[Doubt], fault: Gate) -> None:
    latest, owed = review.latest, matters(run.state, review, "owed")
    old, names = Outline.at(run.blobs, latest), {matter.item.id for matter in owed}

    def revision_of(result: Plan | Redraft) -> Revision:
        if isinstance(result, Plan) and old.plan and review.name != ALONE:  # They are the intent's.
            result = replace(result, criteria=old.plan.criteria, vetoes=old.plan.vetoes)
        outline = Outline.of_plan(result) if isinstance(result, Plan) else Outline(result.markdown)
        return Revision(run.ledger, review, outline, latest.commit, applies=names)

    def gate(result: Plan | Redraft) -> str | None:
        if isinstance(result, Plan) and (flaw := _invalid(result) or fault(result)):
            return flaw
        revision = revision_of(result)
        if not revision.changed or not revision.outline.text.strip():
            return "it is empty, or changes nothing."
        if losses := "; ".join(revision.losses()):
            return f"it drops what was accepted. {losses}."
        return f"it fails the reality check:\n{listed('line', revision.doubts)}" if revision.doubts else None

    prompt = partial(
        prompts.render,
        "plan_reviser",
        intent=intent,
        plan=old.text,
        changes=_listed(owed),
        obligations=_listed(matters(run.state, review, "obligation")),
        doubts=listed("line", doubts),
    )
    key = f"plan_review/{review.name}/draft/{digest(latest.version, _listed(owed))}"
    role: Role[Any] = PLAN_REVISER if old.plan else TEXT_REVISER
    revision = revision_of(
        await consult(run, "plan_review", Turn(key, role, prompt, latest.commit, gate=gate))
    )
    path = keep_for_editing(run.ledger, review.name, latest.version + 1, revision.outline)
    run.record(submitted := revision.submitted(str(path)))
    run.note(" ".join(Forecast(run.state, submitted).lines()))


async def runnable(run: Run, review: PlanReview, outline: Outline) -> Plan:
    """Each obligation goes into the brief of the task that owns it, and its command into the checks."""
    latest, bound = review.latest, accepted(run.state, review)
    obligations = [m for m in bound if m.outcome == "obligation" or m.commands or m.review is not review]
    if not (plan := outline.plan):
        prompt = partial(prompts.render, "plan_export", plan=outline.text, obligations=_listed(obligations))
        key = f"plan_review/{review.name}/export/{digest(latest.text, [m.item.id for m in obligations])}"
        turn = Turn(key, EXPORTER, prompt, latest.commit, gate=partial(_unowned, obligations))
        plan = await consult(run, "plan_review", turn)
    tasks = {task.id: task for task in plan.tasks}
    for matter in obligations:
        place = matter.item.place if outline.plan else None
        owner = place if place in tasks else _citing(plan, matter)
        line = f"- [{matter.item.id}] {matter.ruling}"
        for task in [tasks[owner]] if owner else list(tasks.values()):
            if line not in task.brief:
                lead = "" if HEADING in task.brief else f"\n\n{HEADING}\n"
                tasks[task.id] = replace(task, brief=f"{task.brief.rstrip()}{lead}\n{line}")
        task = tasks[owner or _last(plan)]
        tasks[task.id] = replace(task, checks=tuple(dict.fromkeys((*task.checks, *matter.commands))))
    return replace(plan, tasks=tuple(tasks.values()))


def _last(plan: Plan) -> str:
    needed = {need for task in plan.tasks for need in task.needs}
    return next(task.id for task in reversed(plan.tasks) if task.id not in needed)


def _citing(plan: Plan, matter: Matter) -> str | None:
    return next((task.id for task in plan.tasks if f"[{matter.item.id}]" in task.brief), None)


def _unowned(obligations: list[Matter], plan: Plan) -> str | None:
    orphans = ", ".join(f"[{matter.item.id}]" for matter in obligations if not _citing(plan, matter))
    return refusal(soundness_faults(plan)) or (f"no task's brief cites {orphans}." if orphans else None)


def _invalid(plan: Plan) -> str | None:
    return refusal(map(" ".join, plan_faults(plan)))


def _listed(some: list[Matter]) -> str:
    return "\n".join(f"[{matter.item.id}] in {matter.item.place}: {matter.ruling}" for matter in some)
