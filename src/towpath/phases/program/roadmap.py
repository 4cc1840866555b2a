"""Slice what is left of the charter into milestones. Those that have ended are given, and not asked for."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from towpath import prompts
from towpath.engine import documents
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model import Record, digest
from towpath.model.decisions import Decision
from towpath.model.program import Charter, Roadmap, RoadmapAdopted, Stage
from towpath.phases.gates import approval, approved, fingerprint, refusal
from towpath.phases.lessons import lessons
from towpath.phases.think.plan_gate import broken_vetoes
from towpath.views import counted, one_line
from towpath.views.program import charter_document, roadmap_document

ROADMAP = Role("roadmap", Roadmap)
MOST_MILESTONES = 12


class Past(Record, frozen=True):
    """Where the program stood when a roadmap was asked for."""

    commit: str
    ended: tuple[Stage, ...]

    @property
    def done(self) -> set[str]:
        kept = (stage for stage in self.ended if stage.standing != "abandoned")
        return {name for stage in kept for name in stage.milestone.covers}


async def slice_the_rest(run: Run, charter: Charter) -> None:
    """It is asked for again when the charter changes, or a milestone is abandoned."""
    state, program, wish = run.state, run.state.program, ""
    key = digest(fingerprint(charter), sum(stage.standing == "abandoned" for stage in program.ended))
    while True:
        past = documents.once(run.ledger, f"roadmap/{key}", Past, lambda: Past(state.tip, (*program.ended,)))
        roadmap = await _approved(run, f"roadmap/{key}", charter, past, wish)
        key = digest(key, fingerprint(roadmap))
        if program.roadmaps[-1:] == [key]:
            return
        if len(past.ended) == len(program.ended):
            run.record(RoadmapAdopted(key, roadmap.milestones))
            return
        wish = _document(past, roadmap)  # The owner took an old approval back, and more has ended since.


async def _approved(run: Run, key: str, charter: Charter, past: Past, wish: str) -> Roadmap:
    def prompt() -> str:
        pages = {"charter": charter_document(charter), "past": _document(past, Roadmap(()))}
        return prompts.render("roadmap", **pages, ended=past.ended, wish=wish, lessons=lessons(run))

    turn = Turn(key, ROADMAP, prompt, past.commit, gate=lambda given: refusal(_faults(charter, past, given)))
    return await approved(run, "roadmap", "roadmap", turn, partial(_document, past), _approval)


def _document(past: Past, roadmap: Roadmap) -> str:
    ended = ((stage.milestone, stage.words) for stage in past.ended)
    return roadmap_document([*ended, *((each, "planned") for each in roadmap.milestones)])


def _approval(roadmap: Roadmap) -> Decision:
    question = f"Follow this roadmap of {counted(len(roadmap.milestones), 'milestone')}?"
    decision = approval("roadmap", question, "Together they cover the charter.")
    lines = [one_line(f"{each.title}: {each.goal}") for each in roadmap.milestones]
    if roadmap.dropped:
        lines.append(f"It gives up, of the charter: {', '.join(roadmap.dropped)}")
        decision = replace(decision, reserved="deferral", reason="Only you can give up part of the charter.")
    return replace(decision, document="\n".join(lines))


def _faults(charter: Charter, past: Past, roadmap: Roadmap) -> Iterator[str]:
    milestones, scope = roadmap.milestones, [each.id for each in charter.scope]
    claims = Counter([*(name for each in milestones for name in each.covers), *roadmap.dropped])
    for name, times in claims.items():
        if name not in scope:
            yield f"{name!r:.80} is not in the charter's scope."
        elif name in past.done:
            yield f"{name} is done, and a milestone that is done never changes."
        elif times > 1:
            yield f"{name} is listed {times} times. One milestone completes it."
    if missing := [name for name in scope if name not in claims and name not in past.done]:
        yield f"No milestone covers {', '.join(missing)}."
    if roadmap.dropped and not any(stage.abandoned_for for stage in past.ended):
        yield "The owner has given nothing up, so `dropped` must be empty."
    if len(milestones) > MOST_MILESTONES:
        yield f"It has {len(milestones)} milestones; the limit is {MOST_MILESTONES}."
    for number, each in enumerate(milestones):
        subject = f"The milestone {each.title!r:.80}"
        if not (each.title.strip() and each.goal.strip()):
            yield "Each milestone needs a title and a goal."
        if not each.covers and (number or past.done):
            yield f"{subject} completes nothing of the charter, so it cannot ship. Fold it into another."
        yield from broken_vetoes(charter.vetoes, subject, (each.title, each.goal))
    if milestones and not past.done:
        first, *rest = milestones
        if not first.risk.strip():
            yield "The first milestone names no risk. It is there to settle the worst one."
        if rest and all(len(first.covers) > len(each.covers) for each in rest):
            yield "The first milestone is the largest. It must be the thinnest skeleton that runs."
