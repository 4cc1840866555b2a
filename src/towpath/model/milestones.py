"""What a program's events do to the rest of a run's state."""

from msgspec.structs import replace

from towpath.model import program as p
from towpath.model.decisions import Decision
from towpath.model.final_review import AgendaSet
from towpath.model.state import State


def apply(state: State, event: p.ProgramEvent) -> None:
    state.program.apply(event, state.started.branch)
    match event:
        case p.BranchBegun():
            state.program.left_behind |= {entry.task: entry.commit for entry in state.entries if entry.task}
            if event.base != state.started.base:
                state.base = None
            for stage in state.program.ended:
                if any(entry.task in stage.tasks for entry in event.entries):
                    stage.branch = event.branch
            state.started = replace(state.started, branch=event.branch, base=event.base)
            state.entries, state.head = list(event.entries), None
            state.known_commits.update([event.base], (entry.commit for entry in event.entries))
        case p.AbandonAsked():
            state.epoch += 1
        case p.MilestoneEnded(standing="abandoned"):
            closed, state.plan = state.program.closed_tasks, None
            state.final.apply(AgendaSet(""))
            for progress in (its for its in state.tasks.values() if its.id not in closed):
                progress.status, progress.reason = "skipped", "its milestone was abandoned"


def is_past_recall(state: State, decision: Decision) -> bool:
    """Whether what it allowed is done, so that another answer would change nothing."""
    phase, _, rest = decision.key.partition("/")
    sealed = tuple(name for name, archive in state.archives.items() if archive.seal.on_branch)
    if phase == "final" and (review := state.final.reviews.get(rest.partition("/")[0])):
        return review.name in sealed or review != state.final.latest[review.name]
    return rest.startswith(sealed) or (decision.series or "").startswith(sealed)
