"""A run's evidence as one typed view, which the Markdown and the page both draw."""

import time

from towpath.model import Record
from towpath.model.dossier import Case, Coverage, Dossier, Ruling, Step
from towpath.model.evidence import Receipt
from towpath.model.final_review import HeadReviewed
from towpath.model.money import Tally
from towpath.views import counted, one_line
from towpath.views.report.timeline import Timeline, timeline_of


class Slip(Record, frozen=True):
    """A receipt, and what its tree was to the task."""

    receipt: Receipt
    on: str


class Chapter(Record, frozen=True):
    """One task."""

    id: str
    case: Case
    standing: str
    commit: str | None
    slips: tuple[Slip, ...]


class Report(Record, frozen=True):
    run: str
    title: str
    goal: str
    date: str
    branch: str | None
    base: str
    headline: str
    is_good: bool
    stopped_by: str | None
    unbuilt: tuple[str, ...]
    deferred: tuple[str, ...]
    coverage: Coverage
    gaps: tuple[str, ...]
    chapters: tuple[Chapter, ...]
    proven: int
    flaky: tuple[str, ...]
    already_failing: tuple[str, ...]
    rulings: tuple[Ruling, ...]
    spent: Tally
    budget_usd: float
    timeline: Timeline
    paid: tuple[Receipt, ...]
    reviews: tuple[HeadReviewed, ...]
    plan_reviews: tuple[str, ...]


def report_of(dossier: Dossier, coverage: Coverage) -> Report:
    steps = {step.task: step for step in dossier.steps}
    commits = {task: cover.commit for cover in coverage.commits for task in cover.tasks}
    chapters = tuple(
        chapter_of(dossier, name, case, steps.get(name), commits.get(name))
        for name, case in dossier.cases.items()
    )
    landed = [case for case in dossier.cases.values() if case.status == "landed"]
    gaps = () if dossier.under_review and not landed else tuple(coverage.gaps)
    wanting = sum(len(review.wanting) for review in dossier.reviews)
    left = f" The final review left {counted(wanting, 'point')} open." * bool(wanting)
    return Report(
        run=dossier.run,
        title=one_line(dossier.goal, 100) or f"Run {dossier.run}",
        goal=dossier.goal,
        date=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(dossier.started_at)),
        branch=None if dossier.under_review else dossier.branch,
        base=dossier.base,
        headline=_headline(dossier, len(landed), has_gaps=bool(gaps)) + left,
        is_good=dossier.state == "done" and len(landed) == len(chapters) and not (gaps or wanting),
        stopped_by=dossier.stopped_by
        if all(case.status != "blocked" for case in dossier.cases.values())
        else None,
        unbuilt=dossier.unbuilt,
        deferred=dossier.deferred,
        coverage=coverage,
        gaps=gaps,
        chapters=chapters,
        proven=sum(1 for case in landed if case.evidence and case.evidence.proof == "proven"),
        flaky=dossier.flaky,
        already_failing=dossier.already_failing,
        rulings=dossier.rulings,
        spent=dossier.spent,
        budget_usd=dossier.budget_usd,
        paid=tuple(each for each in dossier.receipts.values() if each.name.startswith("paid:")),
        timeline=timeline_of(dossier.spans),
        reviews=dossier.reviews,
        plan_reviews=dossier.plan_reviews,
    )


def chapter_of(dossier: Dossier, name: str, case: Case, step: Step | None, commit: str | None) -> Chapter:
    return Chapter(name, case, _standing(dossier, case), commit, _slips(dossier, case, step))


def _headline(dossier: Dossier, landed: int, *, has_gaps: bool) -> str:
    if dossier.under_review:
        verdict = next((_standing(dossier, case) for case in dossier.cases.values()), "has no verdict")
        outcome = f"The work {verdict}."
    else:
        ending = {"done": "", "failed": " The run failed."}.get(
            dossier.state, f" The run is {dossier.state}."
        )
        outcome = f"{landed} of {counted(len(dossier.cases), 'task')} landed.{ending}"
    if has_gaps:
        return f"{outcome} The receipts do not cover it."
    return (
        f"{outcome} The receipts cover {'it' if dossier.under_review else 'the branch'}."
        if landed
        else outcome
    )


def _standing(dossier: Dossier, case: Case) -> str:
    if not dossier.under_review:
        return case.status
    return {"landed": "passed", "blocked": "did not pass"}.get(case.status, "has no verdict")


def _slips(dossier: Dossier, case: Case, step: Step | None) -> tuple[Slip, ...]:
    """A task's first receipt is on its own patch. One on a third tree is for a mutant or the base's tests."""
    own = (
        [dossier.receipts[key] for key in case.evidence.receipts if key in dossier.receipts]
        if case.evidence
        else []
    )
    final = [dossier.receipts[key] for key in step.receipts or () if key in dossier.receipts] if step else []
    names = {dossier.base_tree: "the base"} | {each.tree: "its patch" for each in own[:1]}
    names |= {step.tree: "its commit"} if step else {}
    return tuple(Slip(each, names.get(each.tree, "an experiment")) for each in dict.fromkeys((*final, *own)))
