"""Research: each topic that has questions gets a turn, side by side."""

from collections.abc import Iterator
from functools import partial

from towpath import prompts
from towpath.engine import documents
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model import digest
from towpath.model.audit import Quotation
from towpath.model.thinking import Discoveries, Inquiry, Intent, Research
from towpath.phases.discuss.changes import reach, take_up
from towpath.phases.gates import again, consult, refusal, side_by_side
from towpath.phases.quoting import Sources
from towpath.phases.think.asking import gist
from towpath.phases.think.pages import intent_page, research_page
from towpath.phases.think.scope import Scope

RESEARCHER = Role("researcher", Discoveries)
NOTHING_OPEN = "The milestone has no open question."


async def research(run: Run, scope: Scope, intent: Intent) -> Research:
    wanted = [inquiry for inquiry in intent.research if inquiry.questions and scope.research]
    turns = {inquiry.topic: _turn(run, scope, intent, inquiry) for inquiry in wanted}
    skipped = {
        inquiry.topic: NOTHING_OPEN if inquiry.questions else inquiry.skipped
        for inquiry in intent.research
        if inquiry not in wanted
    }
    gate = scope.key("research", intent)
    while True:
        if turns:
            reach(run, gate)
        studies = await side_by_side(*(consult(run, "research", turn) for turn in turns.values()))
        found = Research(dict(zip(turns, studies, strict=True)), skipped)
        text = research_page(found)
        change = await take_up(run, "research", gate, text) if turns else None
        if change is None:
            documents.write(run.ledger, f"{scope.name}research", text, found)
            return found
        turns = {topic: again(turn, text, str(change)) for topic, turn in turns.items()}
        gate = f"research/{digest(gate, change)}"


def _turn(run: Run, scope: Scope, intent: Intent, inquiry: Inquiry) -> Turn[Discoveries]:
    prompt = partial(prompts.render, "researcher", intent=intent_page(intent), inquiry=inquiry)
    sources = Sources(run.repo, scope.commit)
    turn = Turn(scope.key("research", intent, inquiry), RESEARCHER, prompt, scope.commit)
    return turn.gated(lambda study: refusal(study_faults(inquiry, study, sources)))


def study_faults(inquiry: Inquiry, study: Discoveries, sources: Sources) -> Iterator[str]:
    heard = set(map(gist, [*study.unanswered, *(finding.question for finding in study.findings)]))
    for question in (each for each in inquiry.questions if gist(each) not in heard):
        yield f"{question!r:.200} has no finding, and is not listed as unanswered."
    for finding in study.findings:
        claim = f"{finding.claim!r:.200}"
        if gist(finding.question) not in map(gist, inquiry.questions):
            yield f"{claim} answers none of the questions."
        if finding.source == "memory":
            if finding.confidence == "high":
                yield f"{claim} is from memory, so its confidence cannot be high."
        elif not finding.quote.strip():
            yield f"{claim} quotes nothing from its source."
        elif finding.is_in_repository:
            yield from sources.faults([Quotation(finding.source, finding.quote)])
    if sum(finding.disputed for finding in study.findings) == 1:
        yield "One finding is disputed, and the finding that disputes it is missing or not marked."
