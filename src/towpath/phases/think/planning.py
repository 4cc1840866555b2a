"""Plan: from an approved intent to reviewed and approved tasks."""

from functools import partial

from msgspec.structs import replace

from towpath import prompts
from towpath.engine.facts import settled_for
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model import digest
from towpath.model.config import Phase, checks_among
from towpath.model.plan import Plan
from towpath.model.thinking import Intent
from towpath.phases import plan_review
from towpath.phases.audit import queued_fixes
from towpath.phases.gates import again, approved, consult, fingerprint
from towpath.phases.lessons import lessons
from towpath.phases.think.adoption import plan_approval
from towpath.phases.think.pages import intent_page, plan_page
from towpath.phases.think.plan_gate import plan_fault, repository_fault
from towpath.phases.think.scope import Prepared, Scope

PLANNER = Role("planner", Plan)


async def plan(run: Run, scope: Scope, intent: Intent, grounds: str, upstream: object) -> Prepared:
    key = scope.key("plan", intent, upstream, run.state.plans_undone)
    return await _approved(run, scope, intent, grounds, _turn(run, scope, intent, grounds, key, scope.commit))


async def plan_again(run: Run, prepared: Prepared, commit: str, why: str) -> Prepared:
    """The intent and the decisions stand. Only the plan is made again, against the code as it now is."""
    scope, intent, grounds = prepared.scope, prepared.intent, prepared.grounds
    turn = _turn(run, scope, intent, grounds, f"plan/{digest(prepared.key, commit)}", commit)
    return await _approved(run, scope, intent, grounds, again(turn, plan_page(prepared.plan), why))


def background(run: Run, milestone: str = "") -> dict[str, object]:
    """What every planner is told. It varies, so it is in no key."""
    return {
        "commands": run.state.commands if checks_among(run.state.commands) else {},
        "settled": settled_for(run.ledger),
        "lessons": lessons(run),
        "fixes": queued_fixes(run),
        "landed": [entry.task for entry in run.state.entries if entry.task and not milestone],
    }


def _turn(run: Run, scope: Scope, intent: Intent, grounds: str, key: str, commit: str) -> Turn[Plan]:
    def prompt() -> str:
        pages = {"intent": intent_page(intent), "grounds": grounds, "asked": scope.asked(run)}
        is_reviewed = _is_reviewed(run, scope)
        return prompts.render("full_planner", is_reviewed=is_reviewed, **pages, **background(run, scope.name))

    return Turn(key, PLANNER, prompt, commit, gate=partial(_fault, run, scope, intent))


def _is_reviewed(run: Run, scope: Scope) -> bool:
    return plan_review.is_wanted(run, "program" if scope.name else "standard")


def _fault(run: Run, scope: Scope, intent: Intent, given: Plan) -> str | None:
    """Once it is sound as given, since the prefix could make two ids one, or one too long."""
    plan = _under(intent, given)
    fault = plan_fault(intent, plan) or plan_fault(intent, _prefixed(plan, scope.name))
    return fault or repository_fault(run, given)


async def _approved(run: Run, scope: Scope, intent: Intent, grounds: str, turn: Turn[Plan]) -> Prepared:
    name = f"{scope.name}plan"

    async def obtain(run: Run, phase: Phase, turn: Turn[Plan]) -> Plan:
        given = _prefixed(_under(intent, await consult(run, phase, turn)), scope.name)
        if not _is_reviewed(run, scope):
            return given
        wanted = f"{scope.asked(run)}\n\n{intent_page(intent)}"
        return _prefixed(await plan_review.review_plan(run, scope.name, given, wanted, turn.gate), scope.name)

    result = await approved(run, "plan", name, turn, plan_page, partial(plan_approval, run), obtain)
    return Prepared(f"{turn.key}/{fingerprint(result)}", intent, result, scope, grounds)


def _under(intent: Intent, given: Plan) -> Plan:
    """The criteria and the vetoes are the intent's, however the planner put them."""
    return replace(given, criteria=intent.criteria, vetoes=tuple(veto.words for veto in intent.vetoes))


def _prefixed(given: Plan, prefix: str) -> Plan:
    """So that no milestone's task has a namesake in another."""

    def renamed(name: str) -> str:
        return prefix + name.removeprefix(prefix)

    tasks = (
        replace(
            task,
            id=renamed(task.id),
            needs=tuple(map(renamed, task.needs)),
            interfaces=tuple(replace(each, need=renamed(each.need)) for each in task.interfaces),
        )
        for task in given.tasks
    )
    risks = (replace(risk, tasks=tuple(map(renamed, risk.tasks))) for risk in given.risks)
    return replace(given, tasks=tuple(tasks), risks=tuple(risks))
