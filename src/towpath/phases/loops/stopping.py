"""The stop judge hears an agent that proposes to give up or defer. It has no say over the owner's limits."""

from towpath.engine.run import Run
from towpath.evidence.drafts import DEFERRAL
from towpath.model.loops import StopRuled
from towpath.model.rulings import StopCase
from towpath.phases.judges import STOP
from towpath.views import duration

LONGEST_PLEA = 10_000


def proposal(stop: str, summary: str) -> str | None:
    """Its words, if they may be a proposal to stop."""
    return f"{stop}\n\n{summary}".strip() if stop.strip() or DEFERRAL.search(summary) else None


async def judge(
    run: Run, key: str, words: str, work_left: str, seconds_left: float | None = None
) -> StopRuled:
    """With no ruling, the work goes on."""
    if key not in run.state.loop.stops:
        time_left = "no deadline" if seconds_left is None else duration(seconds_left)
        case = StopCase(run.state.started.goal, words[:LONGEST_PLEA], work_left, time_left)
        reply = await STOP.rule(run, key, case, run.state.tip)
        if ruling := reply.result:
            run.record(StopRuled(key, ruling.verdict, ruling.reason[:LONGEST_PLEA]))
        else:
            run.record(StopRuled(key, "excuse", f"The stop judge gave no ruling. {reply.failure}"))
    return run.state.loop.stops[key]
