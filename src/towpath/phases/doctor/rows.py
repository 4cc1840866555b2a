"""One line of the doctor's report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from towpath.model.errors import Refused, TowpathError


@dataclass(frozen=True)
class Row:
    name: str
    result: Literal["pass", "warn", "fail"]
    detail: str
    fault: TowpathError | None = None

    @classmethod
    def failed(cls, name: str, fault: TowpathError) -> "Row":
        """A run would be refused for this."""
        return cls(name, "warn" if isinstance(fault, Caution) else "fail", f"{fault}", fault)

    @classmethod
    def warned(cls, name: str, fault: TowpathError) -> "Row":
        return cls(name, "warn", f"{fault}", fault)

    @classmethod
    def of(cls, name: str, look: Callable[[], str]) -> "Row":
        try:
            return cls(name, "pass", look())
        except TowpathError as fault:
            return cls.failed(name, fault)


class Caution(Refused):
    """Worth mending, though a run would start."""
