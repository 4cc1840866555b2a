"""Define: what is wanted, and how anyone could tell that it is there."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from msgspec.structs import replace

from towpath import prompts
from towpath.engine.facts import settled_for
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model.config import Phase
from towpath.model.decisions import Decision
from towpath.model.thinking import Intent, Topic, Veto
from towpath.phases.gates import approval, approved, refusal
from towpath.phases.quoting import Sources, affirms
from towpath.phases.think.asking import with_answers
from towpath.phases.think.pages import intent_page
from towpath.phases.think.scope import Scope

DEFINER = Role("definer", Intent)
MOST_QUESTIONS = 5
GOAL = "towpath:goal"
"""The path by which the goal and the charter are cited."""


async def define(run: Run, scope: Scope, code_map: str) -> Intent:
    def prompt() -> str:
        return prompts.render(
            "definer", asked=scope.asked(run), map=code_map, settled=settled_for(run.ledger)
        )

    def gate(intent: Intent) -> str | None:
        sources = Sources(run.repo, scope.commit, {GOAL: scope.asked(run)})
        misquoted = veto_faults(run, intent.vetoes, scope.vetoes)
        return refusal([*misquoted, *intent_faults(intent, sources)])

    async def obtain(run: Run, phase: Phase, turn: Turn[Intent]) -> Intent:
        intent, answers = await with_answers(run, phase, turn, intent_page, lambda given: given.questions)
        vetoes = {veto.words: veto for veto in (*intent.vetoes, *scope.vetoes)}
        settled = dict.fromkeys((*intent.settled, *answers))
        return replace(intent, vetoes=tuple(vetoes.values()), settled=tuple(settled), questions=())

    turn = Turn(scope.key("define"), DEFINER, prompt, scope.commit, gate=gate)
    return await approved(run, "define", f"{scope.name}intent", turn, intent_page, _approval, obtain)


def veto_faults(run: Run, vetoes: Sequence[Veto], kept: Sequence[Veto] = ()) -> Iterator[str]:
    """A veto is the owner's own words: in the goal, in an answer, or in a discussion."""
    state = run.state
    answers = (answer for asked in state.decisions.values() for answer in (asked.answer, asked.former))
    said = [
        state.started.goal,
        *(veto.words for veto in kept),
        *(answer.note for answer in answers if answer),
        *(exchange.question for exchange in state.discussion.exchanges.values()),
        *(fact.answer for fact in run.project.facts_before(state.started_at).values()),
    ]
    sources = Sources(run.repo, state.started.base, {GOAL: "\0".join(said)})
    for veto in vetoes:
        if not sources.line(GOAL, veto.words):
            yield f"The veto {veto.words!r:.200} is not the owner's own words. Copy them exactly, or drop it."


def intent_faults(intent: Intent, sources: Sources) -> Iterator[str]:
    required = {"problem": [intent.problem], "users": intent.users, "in_scope": intent.in_scope}
    required["criteria"] = [criterion.text for criterion in intent.criteria]
    for name, texts in required.items():
        if not texts or not all(map(str.strip, texts)):
            yield f"`{name}` is empty, or has a blank entry."
    ids = Counter([*(each.id for each in intent.criteria), *(each.id for each in intent.risks)])
    yield from (f"The id {name!r:.80} is used twice." for name, times in ids.items() if times > 1)
    for both in sorted(set(intent.in_scope) & set(intent.out_of_scope)):
        yield f"{both!r:.200} is both in and out of scope."
    observed = [criterion.surface for criterion in intent.criteria if criterion.surface]
    for surface in (each for each in intent.surfaces if each not in observed):
        yield f"The surface {surface!r:.200} has no criterion that is observed there."
    for surface in (each for each in observed if each not in intent.surfaces):
        yield f"A criterion is observed at {surface!r:.200}, which is not among the surfaces."
    yield from sources.faults(truth.evidence for truth in intent.ground_truth)
    yield from _research_faults(intent)
    yield from _question_faults(intent)
    yield from _asked_again(intent, sources.text(GOAL) or "")


def _research_faults(intent: Intent) -> Iterator[str]:
    for topic in get_args(Topic):
        inquiries = [inquiry for inquiry in intent.research if inquiry.topic == topic]
        if len(inquiries) != 1:
            yield f"`research` must have one entry for {topic}."
        elif not inquiries[0].questions and not inquiries[0].skipped.strip():
            yield f"Research on {topic} has no question, and no reason for skipping it."


def _question_faults(intent: Intent) -> Iterator[str]:
    if intent.questions and not intent.ground_truth:
        yield "It asks the owner before it has established any ground truth."
    if len(intent.questions) > MOST_QUESTIONS:
        yield f"It asks {len(intent.questions)} questions. Ask the {MOST_QUESTIONS} that matter most."
    for question in intent.questions:
        if not question.options.get(question.recommended or "", "").strip():
            yield f"The question {question.text!r:.200} needs options, with one of them recommended."


def _asked_again(intent: Intent, goal: str) -> Iterator[str]:
    """The goal has settled a question if it names one of the options, and no other."""
    for question in intent.questions:
        options = (text.strip(" .") for text in question.options.values())
        named = [text for text in options if text.lower() not in ("yes", "no") and affirms(goal, text)]
        if len(named) == 1:
            yield (
                f"The goal says {named[0]!r:.200}, which settles {question.text!r:.200}. "
                "Put that in `settled`, or ask only about what the goal leaves open."
            )


def _approval(intent: Intent) -> Decision:
    lines = [
        intent.problem,
        *(f"{criterion.id}: {criterion.text}" for criterion in intent.criteria),
        *(f"out of scope: {text}" for text in intent.out_of_scope),
        *(f"veto: {veto.words}" for veto in intent.vetoes),
    ]
    decision = approval("define", "Is this what you want?", "The plan and the final review are held to it.")
    return replace(decision, document="\n".join(lines))
