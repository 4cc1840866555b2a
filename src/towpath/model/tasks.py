"""Where one task stands."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from towpath.model.events import AttemptEnded, AttemptStarted, CoderReplied, TaskBlocked, TurnEnded
from towpath.model.evidence import Evidence, Fault, Patch
from towpath.model.plan import Task

Status = Literal["pending", "running", "waiting", "landed", "blocked", "skipped"]


@dataclass(slots=True)
class Progress:
    task: Task
    status: Status = "pending"
    reason: str | None = None
    attempt: AttemptStarted | None = None
    """The open one. It stays after landing, so that a task taken off the branch is not paid for again."""
    serial: int = 0
    attempts: int = 0
    failures: int = 0
    forgiven: int = 0
    """The failures before the owner's last `retry`."""
    generation: int = 0
    faults: tuple[Fault, ...] = ()
    work: Patch | None = None
    work_serial: int = 0
    reply: CoderReplied | None = None
    evidence: Evidence | None = None
    """For the last of its patches to be reviewed."""
    wide: bool = False
    """Its scoped checks once passed a change that broke the head."""
    notes: list[str] = field(default_factory=list)
    heard: int = 0
    """How many of the notes a coder has been given."""

    @property
    def id(self) -> str:
        return self.task.id

    @property
    def key(self) -> str:
        """How the keys of its latest attempt's steps begin."""
        return f"task/{self.id}/{self.serial}"

    @property
    def unheard(self) -> list[str]:
        return self.notes[self.heard :]

    def attempts_left(self, limit: int) -> int:
        return limit - (self.failures - self.forgiven)

    def sent_back(self, faults: Sequence[Fault], limit: int) -> list[AttemptEnded | TaskBlocked]:
        ended = AttemptEnded(self.id, tuple(faults))
        if faults and self.attempts_left(limit) <= 1:
            return [ended, TaskBlocked(self.id, "; ".join(fault.summary for fault in faults[:3]))]
        return [ended]

    def begin(self, attempt: AttemptStarted) -> None:
        self.attempt = attempt
        if self.status == "pending":
            self.status = "running"
        self.serial, self.attempts, self.heard = attempt.serial, attempt.number, len(attempt.notes)

    def save(self, turn: TurnEnded) -> None:
        """A turn may end after its attempt was undone. Its work is then not the task's."""
        if self.attempt and turn.key.startswith(f"{self.key}/") and turn.commit != self.attempt.start.base:
            self.work, self.work_serial = Patch(self.attempt.start.base, turn.commit), self.serial

    def end(self, faults: tuple[Fault, ...]) -> None:
        self.attempt = None
        if faults:
            self.faults = faults
            self.failures += 1
            self.wide |= any(fault.kind == "head" for fault in faults)

    def block(self, reason: str) -> None:
        if self.status in ("pending", "running"):
            self.status, self.reason = "blocked", reason

    def skip(self, reason: str) -> None:
        self.status, self.reason = "skipped", reason or "the owner skipped it"

    def reopen(self) -> None:
        self.status, self.reason, self.forgiven = "pending", None, self.failures
        self.generation += 1

    def start_over(self) -> None:
        self.reopen()
        self.attempt = self.work = self.reply = self.evidence = None
        self.faults = ()

    def fix(self, task_id: str) -> Task:
        """The task that carries what this one was told after its last turn."""
        brief, self.heard = "\n\n".join(self.unheard), len(self.notes)
        return Task(
            id=task_id,
            title=brief.strip().splitlines()[0][:72],
            brief=f'The task "{self.task.title}" has landed. The owner now says:\n\n{brief}',
            files=self.task.files,
            needs=(self.id,),
            review=self.task.review,
            repo=self.task.repo,
        )
