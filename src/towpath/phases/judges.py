"""The reviewer and the three judges. Each prompt is rendered from one typed case, and from nothing else."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar, get_args

from msgspec import Struct
from msgspec.structs import asdict

from towpath import prompts
from towpath.engine.run import Run
from towpath.engine.turns import Reply, Role, Turn, take
from towpath.model import encode, rulings
from towpath.model.actions import Course
from towpath.model.events import Recorded
from towpath.model.results import Review

Case = TypeVar("Case", bound=Struct)
Ruling = TypeVar("Ruling")

SHOWN = "case/"
"""Under this and its key, the record names the blob of what a turn was shown."""


@dataclass(frozen=True)
class Judge(Generic[Case, Ruling]):
    role: Role[Ruling]
    case: type[Case]
    verdicts: tuple[str, ...]
    verdict: Callable[[Case, Ruling], str]
    """What a ruling comes to, in a word."""
    values: Callable[[Case], dict[str, Any]] = lambda case: {"case": case}

    def brief(self, run: Run, key: str, case: Case) -> str:
        """The prompt. Its case is kept, so that the turn can be saved as one."""
        shown = Recorded(SHOWN + key, encode(run.blobs.put(encode(case))))
        if run.state.recorded.get(shown.key) != shown.value:
            run.record(shown)
        return prompts.render(self.role.name, **self.values(case))

    async def rule(self, run: Run, key: str, case: Case, commit: str) -> Reply[Ruling]:
        return await take(run, Turn(key, self.role, partial(self.brief, run, key, case), commit))


def _reviewed(case: rulings.ReviewCase, review: Review) -> str:
    unaccepted = {edit.path for edit in case.edits} - {path.removeprefix("./") for path in review.accepted}
    is_faulted = any(finding.kind not in ("docs", "style") for finding in review.findings)
    return "block" if is_faulted or unaccepted else "approve"


REVIEW = Judge(Role("reviewer", Review), rulings.ReviewCase, ("approve", "block"), _reviewed, asdict)
COMPLETION = Judge(
    Role("completion_judge", rulings.CompletionRuling),
    rulings.CompletionCase,
    ("met", "not_met"),
    lambda _, ruling: "met" if ruling.met else "not_met",
)
STOP = Judge(
    Role("stop_judge", rulings.StopRuling),
    rulings.StopCase,
    ("no_stop", "blocker", "excuse"),
    lambda _, ruling: ruling.verdict,
)
ACTION = Judge(
    Role("action_judge", rulings.ActionRuling),
    rulings.ActionCase,
    get_args(Course),
    lambda _, ruling: ruling.verdict,
)
JUDGES: dict[str, Judge[Any, Any]] = {
    REVIEW.role.name: REVIEW,
    COMPLETION.role.name: COMPLETION,
    STOP.role.name: STOP,
    ACTION.role.name: ACTION,
}
