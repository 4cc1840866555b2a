"""What a run knows of the project's other repositories."""

from towpath.model import Record


class Origin(Record, frozen=True):
    """Where the run began in one of them."""

    base: str
    base_name: str
    branch: str


class Sibling(Record, frozen=True):
    """A commit of another repository, which a job may read at `../NAME`."""

    name: str
    path: str
    commit: str
