"""Answer the owner's questions, and see that a change which one calls for is acted on or declined."""

from towpath.engine.run import Run
from towpath.model.config import Phase

__all__ = ["before_landing"]


async def before_landing(run: Run, phase: Phase = "build") -> bool:
    """The gate of a build or a final review. True if a change became a task, which is yet to be built."""
    run.ledger.refresh()
    if not run.state.discussion.pending:
        return False
    from towpath.phases.discuss.changes import as_tasks

    return await as_tasks(run, phase)
