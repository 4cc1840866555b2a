"""Messages from Towpath itself, and from the owner."""

from towpath.engine.run import Run
from towpath.model.team import MANAGER, OURSELVES, MessageSent


def post(
    run: Run, key: str, text: str, sender: str = OURSELVES, to: str = MANAGER, task: str | None = None
) -> bool:
    """Once. Says whether it was news."""
    if is_news := key not in run.state.team.messages:
        run.record(MessageSent(key, sender, to, text, task))
    return is_news
