"""Hold the head to what was promised. What falls short is patched, or else it is the owner's to accept."""

from towpath.engine import documents
from towpath.engine.decisions import decide, decide_all
from towpath.engine.run import Run
from towpath.model import digest
from towpath.model.decisions import Answer, Decision
from towpath.model.events import TaskAdded
from towpath.model.evidence import EntryKind
from towpath.model.final_review import AgendaSet, HeadReviewed, PatchesChosen, Remedy, Result, ReviewRepeated
from towpath.model.plan import Plan, Task
from towpath.phases import paid
from towpath.phases.build import build
from towpath.phases.discuss import before_landing
from towpath.phases.judge.verdict import some
from towpath.views import one_line
from towpath.views.final_review import review_document

ROUNDS = 2


def expect(run: Run, plan: Plan, name: str = "", *, thorough: bool = False) -> None:
    """From now on, a build is finished only when this plan's criteria and risks have been reviewed."""
    spanning = tuple(risk for risk in plan.risks if len(risk.tasks) != 1)
    agenda = AgendaSet(name, plan.criteria, spanning, plan.walkthroughs, thorough)
    if agenda != run.state.final.agenda:
        run.record(agenda)


async def finish(run: Run) -> None:
    """Build until nothing more is called for. It costs nothing where the work is as it was reviewed."""
    run = run.whole
    while True:
        await build(run)
        if await before_landing(run, "build") or not await _is_settled(run):
            continue
        if not await before_landing(run, "final_review"):
            return await paid.pay(run, run.state.final.agenda.name)


def work_of(run: Run, *kinds: EntryKind) -> str:
    """A name for what tasks and the owner have put on the branch, and our own commits of these kinds."""
    work = ([e for e in line.state.entries if e.task or e.kind in (None, *kinds)] for line in run.lines)
    return digest([
        ([entry.task for entry in entries], entries and line.repo.tree_of(entries[-1].commit))
        for line, entries in zip(run.lines, work, strict=True)
    ])  # fmt: skip


async def _is_settled(run: Run) -> bool:
    """False if there are patches to build, or the owner wants another look."""
    state, final = run.state, run.state.final
    if not (final.agenda.criteria or final.agenda.risks):
        return True
    if state.shipment.merge and not state.sides:
        return True
    review = await _reviewed(run, digest(final.agenda, work_of(run, "merge"), final.repeats))
    if not review.wanting:
        return True
    name = f"{review.name}final-review"
    document = str(documents.path_of(run.ledger, name))
    may_patch = review.key not in final.patched and len(final.patched) < ROUNDS + len(final.repeats)
    if may_patch and (patches := _chosen_patches(run, review, document)):
        run.record(PatchesChosen(review.key), *map(TaskAdded, patches))
        return False
    answer = decide(run.ledger, _hold(review, document))
    if answer.option != "b":
        run.record(ReviewRepeated(answer.note))
    return answer.option == "b"


async def _reviewed(run: Run, key: str) -> HeadReviewed:
    from towpath.phases.final_review.hearing import hear

    final = run.state.final
    review = final.reviews.get(key) or await hear(run, key)
    documents.write(run.ledger, f"{review.name}final-review", review_document(review), review)
    if final.latest.get(review.name) != review:
        run.record(review)
    return review


def _chosen_patches(run: Run, review: HeadReviewed, document: str) -> list[Task]:
    """Each is a decision of its own."""
    offered = [(result, result.patch) for result in review.wanting if result.patch]
    answers = decide_all(run.ledger, (_offer(review, result, patch, document) for result, patch in offered))
    taken = [(*each, answer) for each, answer in zip(offered, answers, strict=True) if answer.option != "b"]
    prefix = f"{review.name}patch-{review.key[:4]}"
    return [_as_task(run, f"{prefix}-{number}", *each) for number, each in enumerate(taken, 1)]


def _offer(review: HeadReviewed, result: Result, patch: Remedy, document: str) -> Decision:
    title = one_line(patch.title, 72)
    return Decision(
        key=f"final/{review.key}/{result.kind}/{result.id}",
        phase="final_review",
        question=f'The {result.kind} {result.id} does not hold. Build the patch "{title}"?',
        options={"a": "Build it, with your note if you give one", "b": "Leave it"},
        recommended="a",
        reason=one_line(result.why, 600),
        document=document,
        free_text="a",
    )


def _as_task(run: Run, name: str, result: Result, patch: Remedy, answer: Answer) -> Task:
    notes = (f"The owner adds: {note}" for note in (*run.state.final.repeats, answer.note) if note)
    found = f"The final review found that this {result.kind} does not hold: {result.text}"
    return Task(
        id=name,
        title=one_line(patch.title, 72),
        brief="\n\n".join((patch.brief, found, result.why, *notes)),
        verify=patch.verify,
        covers=(result.id,) * (result.kind == "criterion"),
        repo=result.repo,
    )


def _hold(review: HeadReviewed, document: str) -> Decision:
    gaps = some(f"{result.id} ({result.outcome})" for result in review.wanting)
    return Decision(
        key=f"final/{review.key}",
        phase="final_review",
        question=f"The final review leaves {gaps}. Nothing ships until you say. What now?",
        options={"a": "One more round, with your note if you give one", "b": "Accept the work as it is"},
        reserved="deferral",
        document=document,
        series="final review",
        free_text="a",
    )
