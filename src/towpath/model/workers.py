"""What `[runner]` can say."""

from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Written

Word = Annotated[str, Meta(pattern=r"^\w[\w./-]*$", max_length=100)]


class RunnerSettings(Written, frozen=True):
    kind: Literal["local", "temporal"] = "local"
    remote: Word | None = None
    """The git remote through which commits travel. It has this name in every clone."""
    address: str | None = None
    namespace: Word | None = None
    queue: Word | None = None
    """By default it is named after the remote's repository."""
    grace_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 30
    """How long a worker that fell silent has to come back, before its jobs go to another."""
