"""Every stop has a code, a cause and a way out."""

from typing import ClassVar

from towpath.model import Record


class Problem(Record, frozen=True):
    code: str
    message: str
    fix: str


class TowpathError(Exception):
    exit_status: ClassVar[int]

    def __init__(self, code: str, message: str, *, fix: str) -> None:
        super().__init__(message)
        self.problem = Problem(code, message, fix)


class Failed(TowpathError):
    """It ran, and the work did not pass."""

    exit_status = 1


class BadInput(TowpathError):
    """The arguments, the config or the plan are wrong."""

    exit_status = 2


class Refused(TowpathError):
    """The environment, the budget or a policy does not allow it."""

    exit_status = 3
