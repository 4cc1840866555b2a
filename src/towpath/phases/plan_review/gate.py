"""Each item becomes a decision. Only the owner changes the owner's direction."""

from contextlib import suppress

from towpath.engine.decisions import Waiting, decide
from towpath.engine.run import Run
from towpath.model.decisions import DEFAULT, Answer, Decision
from towpath.model.events import DecisionAnswered
from towpath.model.plan_review import PlanReview
from towpath.views import one_line
from towpath.views.matters import STANDS, Matter, matters

RESOLVED = "b"


def put_to_the_owner(run: Run, review: PlanReview) -> None:
    """All at once, so that one reply can settle them."""
    with run.ledger.exclusive() as state:
        for matter in (each for each in matters(state, review, "open") if not each.asked):
            decision = _decision(matter)
            with suppress(Waiting):
                decide(run.ledger, decision)
            asked = next(reversed(state.decisions.values()))
            if asked.is_open and _takes_its_default(matter):
                run.record(DecisionAnswered(asked.id, Answer(DEFAULT, "policy", decision.recommended)))


def _takes_its_default(matter: Matter) -> bool:
    item = matter.item
    is_plain = matter.agreement == "confirmed" or item.severity == "low"
    return item.kind == "choice" or (item.kind == "defect" and is_plain)


def _recommended(matter: Matter) -> str:
    is_weighty = matter.item.kind == "defect" and matter.item.severity != "low"
    return RESOLVED if matter.agreement == "confirmed" or is_weighty else STANDS


def _decision(matter: Matter) -> Decision:
    item, options = matter.item, matter.options
    lines = []
    for voice, finding in item.said.items():
        lines += [one_line(f"Voice {voice} ({finding.severity}): {finding.title}. {finding.detail}", 1500)]
        lines += [f"  Its check: {finding.command}"] * bool(finding.command)
    lines += [f"It resembles {item.resembles}, which was answered."] * bool(item.resembles)
    return Decision(
        key=matter.key,
        phase="plan_review",
        question=f"{item.id}, {matter.hearing.lens} {item.kind} in {item.place}: {item.first.title}",
        options={letter: option.words for letter, option in options.items()},
        recommended=_recommended(matter),
        reason=f"Basis: {matter.basis}.",
        reserved="direction" if item.kind == "challenge" else None,
        document="\n".join(lines),
        free_text=list(options)[-1],
    )
