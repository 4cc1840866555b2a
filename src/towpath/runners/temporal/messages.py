"""What a run and its workers tell each other."""

from typing import Literal

from towpath.model import Record
from towpath.model.config import Config
from towpath.model.jobs import CheckJob, CheckOutput, ToolCall, TurnJob, TurnOutput
from towpath.model.turns import Usage

JOB, NOTE = "towpath.job", "towpath.note"
"""The two activities."""
REFUSAL = "refusal"
"""The type of a job's failure whose details are a problem's message and fix."""
KEPT_DAYS = 14
"""How long a note waits for its worker, and a worker keeps what a job gave."""


class Order(Record, frozen=True):
    """The job's key is its id on Temporal."""

    run: str
    config: Config
    """Only the tables that a job depends on."""
    base: str
    """Where the run began in the job's repository."""
    repo: str | None
    home: str | None
    """What the siblings call the project's first repository."""
    turn: TurnJob | None = None
    check: CheckJob | None = None

    @property
    def job(self) -> TurnJob | CheckJob:
        job = self.turn or self.check
        assert job
        return job

    @property
    def commits(self) -> list[tuple[str | None, str]]:
        """Those that it needs, each with its repository."""
        own = [self.base, *([self.turn.trusted] if self.turn else []), self.job.commit]
        beside = [(self.repo_named(each.name), each.commit) for each in self.job.siblings]
        return [(self.repo, commit) for commit in own] + beside

    def repo_named(self, name: str) -> str | None:
        return None if name == self.home else name


class Pulse(Record, frozen=True):
    """A heartbeat."""

    doing: str = ""
    used: Usage = Usage()
    call: ToolCall | None = None
    token: str = ""
    """The call's name, which its answer repeats."""


class Note(Record, frozen=True):
    """To the worker that has a job."""

    job: str
    kind: Literal["stop", "out_of_money", "answer"]
    token: str = ""
    answer: dict[str, object] = {}


class Outcome(Record, frozen=True):
    turn: TurnOutput | None = None
    check: CheckOutput | None = None
    left: str | None = None
    """A commit at the remote, which holds what the job left."""
    blobs: tuple[bytes, ...] = ()
    unprotected: str | None = None
    """What the worker's sandbox leaves open."""

    @property
    def blob_names(self) -> list[str]:
        names = (self.turn.transcript,) if self.turn else ()
        return list(filter(None, (self.check.output, self.check.results) if self.check else names))
