"""Plan a milestone against the code as it then is. One that was planned ahead is checked again."""

from functools import partial
from typing import get_args

from towpath import prompts
from towpath.engine import documents
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model import digest
from towpath.model.config import Phase
from towpath.model.program import Charter, Recheck, Stage
from towpath.phases import paid, think
from towpath.phases.gates import boundary, consult, refusal
from towpath.phases.quoting import Sources
from towpath.phases.think.pages import plan_page
from towpath.views.program import charter_document, roadmap_document

RECHECKER = Role("rechecker", Recheck)
THINKING = get_args(Phase)[: get_args(Phase).index("build")]


async def plan(run: Run, charter: Charter, stage: Stage) -> think.Prepared:
    await paid.reserve(run, stage.name)
    commit = boundary(run, stage.name)
    scope = _scope(run, charter, stage, commit)
    prepared = await think.prepare(run, scope)
    if scope.commit == commit:
        return prepared
    if objection := await _objection(run, prepared, commit):
        run.note(f"The plan that was made ahead for milestone {stage.number} is made again. {objection}")
        return await think.plan_again(run, prepared, commit, objection)
    return prepared


async def plan_ahead(run: Run, charter: Charter, current: think.Prepared) -> None:
    """Only where no approval would hold the build, a lane is to spare, and there is code to plan against."""
    state, (stage, *later) = run.state, run.state.program.ahead
    is_unattended = all(state.policy(phase) == "recommended" for phase in THINKING if phase != "setup")
    commit = boundary(run, stage.name)
    if later and is_unattended and run.lanes.size > 1 and run.repo.tree_of(commit) != run.repo.empty_tree:
        coming = f"Milestone {stage.number} is not in the code yet. It will be, built to this plan."
        scope = _scope(run, charter, later[0], commit, f"{coming}\n\n{plan_page(current.plan)}")
        await think.prepare(run, scope)


def _scope(run: Run, charter: Charter, stage: Stage, commit: str, coming: str = "") -> think.Scope:
    """As it was when the milestone was first thought about."""

    def scope() -> think.Scope:
        milestone, stages = stage.milestone, run.state.program.stages.values()
        goal = [
            f"Milestone {stage.number}: {milestone.title}",
            milestone.goal,
            *(f"It completes: {each.text}" for each in charter.scope if each.id in milestone.covers),
            *(f"Its risk: {risk}" for risk in [milestone.risk] if risk),
            *(f"An open question: {question}" for question in milestone.open_questions),
        ]
        roadmap = roadmap_document((each.milestone, each.words) for each in stages)
        context = "\n".join((charter_document(charter), roadmap, coming)).strip()
        has_questions = bool(milestone.open_questions)
        return think.Scope(stage.name, "\n".join(goal), commit, charter.vetoes, context, has_questions)

    return documents.once(run.ledger, f"{stage.name}scope", think.Scope, scope)


async def _objection(run: Run, prepared: think.Prepared, commit: str) -> str | None:
    sources, since = Sources(run.repo, commit), prepared.scope.commit

    def gate(given: Recheck) -> str | None:
        groundless = ["Give a reason, and quote the code that it rests on."]
        return refusal(sources.faults(given.citations) if given.citations and given.why else groundless)

    changed = [f"{each.status} {each.path}" for each in run.repo.changes(since, commit)]
    changed = [line for line in changed if not line.startswith(".towpath/", 2)][:300]
    prompt = partial(prompts.render, "rechecker", plan=plan_page(prepared.plan), since=since, changed=changed)
    turn = Turn(f"plan/recheck/{digest(prepared.key, commit)}", RECHECKER, prompt, commit, gate=gate)
    verdict = await consult(run, "plan", turn)
    return None if verdict.holds else f"The milestone before it has been built since. {verdict.why}"
