"""What `[ship]` can say, what happens on the way out, and where that stands."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Record, Written
from towpath.model.errors import Problem
from towpath.model.guards import GuardReceipt

Mode = Literal["push", "pr", "merge", "direct"]
Name = Annotated[str, Meta(pattern=r"\A[^-\x00][^\x00]*\Z", max_length=1000)]


class Stamp(Written, frozen=True):
    version: Annotated[tuple[Name, ...], Meta(min_length=1)]
    """The file that holds the version, then its mirrors."""
    changelog: Name | None = None
    bump: Literal["major", "minor", "patch"] = "patch"
    command: str | tuple[str, ...] | None = None
    """The repository's own release command, which stamps in our place."""
    write_first: bool = False
    """We stamp, and then the command runs."""
    paths: tuple[Name, ...] = ()
    """Globs of what else the command may change."""
    sensitive: tuple[Name, ...] = ()
    """The checks that run again on the stamped tree."""


class ShipSettings(Written, frozen=True):
    remote: Name | None = None
    target: Name | None = None
    obligations: tuple[Name, ...] = ()
    """CI jobs that must succeed on the very commit that is shipped."""
    poll_seconds: Annotated[float, Meta(gt=0, le=3600)] = 30
    wait_seconds: Annotated[float, Meta(ge=0, le=30 * 86_400)] = 3600
    stamp: Stamp | None = None


class ShipEvent(Record, frozen=True, tag=True):
    """As with every event, names and fields are the stored format."""


class ShipAsked(ShipEvent, frozen=True):
    mode: Mode
    watch: Literal["once", "until merged"] | None = None


class CallMade(ShipEvent, frozen=True):
    """Recorded before the call leaves the machine."""

    call: str


class PushGuarded(ShipEvent, frozen=True):
    receipt: GuardReceipt


class ShipFailed(ShipEvent, frozen=True):
    problem: Problem


class PushBegun(ShipEvent, frozen=True):
    """Until the remote has been read again, this commit counts as published."""

    branch: str
    commit: str


class RemoteSeen(ShipEvent, frozen=True):
    branch: str
    remote: str
    commit: str | None
    """The newest commit of the branch that is there."""


class PullSeen(ShipEvent, frozen=True):
    branch: str
    number: int
    url: str
    commit: str
    auto_merge: bool


class ObligationCleared(ShipEvent, frozen=True):
    branch: str
    job: str
    commit: str


class MergeProven(ShipEvent, frozen=True):
    """The target, as fetched, holds `commit`, which merged the branch as it was at `head`."""

    branch: str
    target: str
    commit: str
    head: str


class MergeTagged(ShipEvent, frozen=True):
    branch: str
    tag: str


class CommentHeard(ShipEvent, frozen=True):
    """With neither a task nor a reply, it asked for nothing."""

    key: str
    url: str
    task: str | None = None
    reply: str = ""


class HealthChecked(ShipEvent, frozen=True):
    branch: str
    passed: tuple[str, ...]
    failed: tuple[str, ...]


ShippingEvent = (
    ShipAsked
    | CallMade
    | PushGuarded
    | ShipFailed
    | PushBegun
    | RemoteSeen
    | PullSeen
    | ObligationCleared
    | MergeProven
    | MergeTagged
    | CommentHeard
    | HealthChecked
)


@dataclass(slots=True)
class Shipment:
    """How far one branch has got."""

    sending: str | None = None
    seen: RemoteSeen | None = None
    pull: PullSeen | None = None
    cleared: dict[str, str] = field(default_factory=dict)
    """Each obligation, with the commit for which it last cleared."""
    merge: MergeProven | None = None
    tag: str | None = None
    health: HealthChecked | None = None


class Shipping:
    def __init__(self) -> None:
        self.asked: ShipAsked | None = None
        self.branches: dict[str, Shipment] = defaultdict(Shipment)
        self.failures: list[Problem] = []
        self.heard: dict[str, CommentHeard] = {}
        self._published: set[str | None] = set()

    def has_left(self, commit: str) -> bool:
        """Whether a branch was published with this commit as its tip, or may have been."""
        return commit in self._published or any(commit == each.sending for each in self.branches.values())

    def apply(self, event: ShipEvent) -> None:
        match event:
            case ShipAsked():
                self.asked = event
            case ShipFailed():
                self.failures.append(event.problem)
            case PushBegun():
                self.branches[event.branch].sending = event.commit
            case RemoteSeen():
                self.branches[event.branch].seen, self.branches[event.branch].sending = event, None
                self._published.add(event.commit)
            case PullSeen():
                self.branches[event.branch].pull = event
            case ObligationCleared():
                self.branches[event.branch].cleared[event.job] = event.commit
            case MergeProven():
                self.branches[event.branch].merge = event
                self._published.add(event.head)
            case MergeTagged():
                self.branches[event.branch].tag = event.tag
            case CommentHeard():
                self.heard[event.key] = event
            case HealthChecked():
                self.branches[event.branch].health = event
