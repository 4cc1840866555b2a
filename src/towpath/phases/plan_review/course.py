"""The course of a review: reality, the lenses in order, the gate, and again after each revision."""

from towpath.engine.decisions import Waiting, decide
from towpath.engine.run import Halt, Run
from towpath.model.decisions import Decision
from towpath.model.plan import Plan
from towpath.model.plan_review import ALONE, LENSES, PlanReview
from towpath.phases.gates import fingerprint
from towpath.phases.plan_review import record
from towpath.phases.plan_review.drafts import Gate, draft, keep_for_editing, runnable
from towpath.phases.plan_review.gate import put_to_the_owner
from towpath.phases.plan_review.outline import Outline
from towpath.phases.plan_review.revision import doubts_left, first_version, unchanged
from towpath.phases.plan_review.voices import Sitting
from towpath.views import counted
from towpath.views.matters import matters
from towpath.views.plan_review import lens_state


async def review_alone(run: Run) -> None:
    """The command has recorded the first version."""
    if not (review := run.state.reviews.get(ALONE)):
        fix = f"towpath plan review {run.state.started.subject}"
        raise Halt("no_review", "The run was stopped before it had read the plan.", fix=fix)
    plan = await _course(run, review, "", lambda _: None)
    is_approved = False
    try:
        is_approved = decide(run.ledger, _approval(run, review, plan)).option == "a"
    finally:
        record.publish(run.ledger, review, plan, export=is_approved)
    if not is_approved:
        message = f"You turned down version {review.latest.version}, {review.latest.file}."
        raise Halt(
            "plan_not_approved", message, fix=f"Edit it, then `towpath plan revise FILE --run {run.id}`."
        )


async def review_in_lane(run: Run, name: str, plan: Plan, intent: str, fault: Gate) -> Plan:
    """Each plan that the planner makes has a review of its own."""
    name = f"{name}{ALONE}-{fingerprint(plan)[:6]}"
    if name not in run.state.reviews:
        outline = Outline.of_plan(plan)
        file = keep_for_editing(run.ledger, name, 1, outline)
        run.record(first_version(run.ledger, name, outline, str(file), run.state.tip, None))
    review = run.state.reviews[name]
    reviewed = await _course(run, review, intent, fault)
    record.publish(run.ledger, review, reviewed)
    return reviewed


async def _course(run: Run, review: PlanReview, intent: str, fault: Gate) -> Plan:
    try:
        while True:
            latest = review.latest
            outline = Outline.at(run.blobs, latest)
            doubts = [] if review.hearings else doubts_left(run.ledger, review, outline, latest.commit)
            owed, is_open = (
                matters(run.state, review, "owed"),
                any(m.asked for m in matters(run.state, review, "open")),
            )
            may_draft = review.to_draft == latest.version or (review.name != ALONE and not is_open)
            if doubts or (owed and may_draft):
                await draft(run, review, intent, doubts, fault)
            elif owed and not is_open:
                message, fix = unchanged(run.id, review, owed)
                raise Halt("plan_unchanged", message, fix=fix)
            elif owed:
                raise Waiting
            elif lens := next((lens for lens in latest.lenses if not review.heard(lens)), None):
                await Sitting(run, review, lens, outline, intent).hold()
            else:
                put_to_the_owner(run, review)
                if matters(run.state, review, "open"):
                    raise Waiting
                return await runnable(run, review, outline)
    except Exception:
        record.publish(run.ledger, review, None)
        raise


def _approval(run: Run, review: PlanReview, plan: Plan) -> Decision:
    version, obligations = (
        review.latest.version,
        counted(len(matters(run.state, review, "obligation")), "obligation"),
    )
    degraded = ", ".join(lens for lens in LENSES if lens_state(review, lens) == "degraded")
    checks = [f"{task.id} must pass: {command}" for task in plan.tasks for command in task.checks]
    return Decision(
        key=f"plan_review/approval/{version}/{fingerprint(plan)}",
        phase="plan_review",
        question=f"Approve version {version}, as {counted(len(plan.tasks), 'task')} with {obligations}?",
        options={"a": "Approve it", "b": "Not yet: I will revise it"},
        recommended="a",
        reason="Every finding is settled."
        + f" The review is degraded, with one voice on: {degraded}." * bool(degraded),
        document="\n".join([*checks, str(record.path_of(run.ledger, review))]),
        series=ALONE,
        free_text="b",
    )
