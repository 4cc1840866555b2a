"""Decide: one pick for each open choice, and one winner for each conflict."""

from collections.abc import Iterator
from functools import partial
from string import ascii_lowercase

from msgspec.structs import replace

from towpath import prompts
from towpath.engine.facts import settled_for
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model.config import Phase
from towpath.model.results import Question
from towpath.model.thinking import Choices, Intent, Research, Settled
from towpath.phases.gates import approved, refusal
from towpath.phases.quoting import Sources
from towpath.phases.think.asking import gist, with_answers
from towpath.phases.think.pages import choices_page, intent_page, research_page
from towpath.phases.think.plan_gate import broken_vetoes
from towpath.phases.think.scope import Scope

DECIDER = Role("decider", Choices)


async def choose(run: Run, scope: Scope, intent: Intent, found: Research) -> Choices:
    """With no open choice and at most one finding there is nothing to weigh, and no turn."""

    def prompt() -> str:
        pages = {"intent": intent_page(intent), "research": research_page(found), "asked": scope.asked(run)}
        return prompts.render("decider", settled=settled_for(run.ledger), **pages)

    async def obtain(run: Run, phase: Phase, turn: Turn[Choices]) -> Choices:
        if turn is first and not intent.choices and len(found.findings) < 2:
            return Choices()
        choices, rulings = await with_answers(run, phase, turn, choices_page, partial(_escalations, found))
        settled = (Settled("Escalated:", ruling) for ruling in rulings)
        return replace(choices, settled=(*choices.settled, *settled))

    faults = partial(choice_faults, intent, found, Sources(run.repo, scope.commit))
    first = Turn(scope.key("decide", intent, found), DECIDER, prompt, scope.commit)
    first = first.gated(lambda choices: refusal(faults(choices)))
    return await approved(
        run, "decide", f"{scope.name}decisions", first, choices_page, lambda _: None, obtain
    )


def _escalations(found: Research, choices: Choices) -> list[Question]:
    questions, findings = [], found.findings
    for conflict in (each for each in choices.conflicts if each.escalate):
        sides = dict(zip(ascii_lowercase, dict.fromkeys((conflict.winner, *conflict.findings)), strict=False))
        options = {letter: f"{findings[name].claim} ({name})" for letter, name in sides.items()}
        questions.append(Question(conflict.question, options, "a", conflict.why))
    return questions


def choice_faults(intent: Intent, found: Research, sources: Sources, given: Choices) -> Iterator[str]:
    closed = [*(each.question for each in given.choices), *(each.question for each in given.settled)]
    for question in (each for each in intent.choices if gist(each) not in map(gist, closed)):
        yield f"The open choice {question!r:.200} is neither made nor settled."
    ids = {*found.findings, *(each.id for each in intent.criteria), *(each.id for each in intent.risks)}
    lost = {name for conflict in given.conflicts for name in conflict.findings if name != conflict.winner}
    for choice in given.choices:
        about = f"The choice {choice.question!r:.200}"
        if not gist(choice.pick) or choice.runner_up.strip().casefold() in (
            "",
            choice.pick.strip().casefold(),
        ):
            yield f"{about} needs a pick and a different runner-up. With no real rival, it is settled."
        if not choice.why_it_lost.strip():
            yield f"{about} does not say why the runner-up lost."
        if not choice.evidence:
            yield f"{about} has no evidence."
        for name in choice.evidence:
            if name in lost:
                yield f"{about} rests on {name}, which lost a conflict."
            elif name not in ids and sources.text(name) is None:
                yield f"{about} cites {name!r:.200}, which is no finding, criterion, risk or file."
        yield from broken_vetoes(intent.vetoes, about, [choice.pick])
    for each in (each for each in given.settled if len(each.answer.strip().splitlines()) != 1):
        yield f"{each.question!r:.200} is settled, so its answer is one line."
    yield from _conflict_faults(found, given)


def _conflict_faults(found: Research, given: Choices) -> Iterator[str]:
    findings = found.findings
    for conflict in given.conflicts:
        about = f"The conflict over {conflict.question!r:.200}"
        if len(set(conflict.findings)) < 2 or not set(conflict.findings) <= findings.keys():
            yield f"{about} must name two or more findings by their ids."
        elif conflict.winner not in conflict.findings:
            yield f"{about} must be won by one of its findings, never by a blend of them."
        if not conflict.why.strip():
            yield f"{about} is ruled on with no reason."
    heard = {name for conflict in given.conflicts for name in conflict.findings}
    for name in (name for name, finding in findings.items() if finding.disputed and name not in heard):
        yield f"The finding {name} is disputed, and no conflict rules on it."
