"""Drafted is not built: while a draft is neither built nor deferred by the owner, a run is not complete."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from towpath.engine.deferrals import ratify_command, undeferred
from towpath.engine.run import Run
from towpath.model.errors import Failed, TowpathError
from towpath.model.loops import MOST_HOLDS, Draft, DraftsSeen, RunHeld
from towpath.phases.judge.verdict import some
from towpath.phases.loops.unbuilt import LEAST_LINES, unbuilt


@dataclass(frozen=True)
class Hold:
    drafts: tuple[Draft, ...]
    number: int

    @property
    def words(self) -> str:
        return (
            f"The run cannot end (hold {self.number} of {MOST_HOLDS}). These were drafted and not built:\n"
            + "".join(f"- {draft.path}\n" for draft in self.drafts)
            + f"One is built once a task that names it lands {LEAST_LINES} or more changed lines that are "
            "not documentation. A script that is not needed may be deleted, as may a note that never landed. "
            "Only the owner can defer one."
        )


def survey(run: Run) -> tuple[Draft, ...]:
    """Those that hold the run now."""
    if (found := unbuilt(run)) != run.state.loop.drafts:
        run.record(DraftsSeen(found))
    return undeferred(run.state)


@contextmanager
def watching(run: Run) -> Iterator[None]:
    """However the work inside ends, what it left is on the record."""
    try:
        yield
    finally:
        with suppress(TowpathError, OSError):  # Whatever ended the work matters more.
            survey(run)


def hold(run: Run, occasion: str) -> Hold | None:
    """`occasion` names this try at ending, so that a replay of it is not one more hold."""
    state, drafts = run.state, survey(run)
    if not drafts:
        return None
    paths = [draft.path for draft in drafts]
    if not (held := state.loop.holds.get(occasion)):
        alike = (each for each in state.loop.holds.values() if [its.path for its in each.drafts] == paths)
        earlier = sum(each.generation == state.failures for each in alike)
        if earlier >= MOST_HOLDS:
            message = f"UNBUILT WORK after {MOST_HOLDS} holds: {some(paths)}. The run is not done."
            fix = f"`towpath resume {run.id}` goes on; to defer the work, `{ratify_command(state)}` first."
            raise Failed("unbuilt_work", message, fix=fix)
        run.record(held := RunHeld(occasion, drafts, earlier + 1, state.failures))
    return Hold(drafts, held.number)
