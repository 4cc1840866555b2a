"""What coders and reviewers hand back."""

from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Record
from towpath.model.decisions import Reservation

# A vendor's strict output takes no open mapping, so the schema spells the usual letters out.
Options = Annotated[
    dict[str, str], Meta(extra_json_schema={"properties": {letter: {"type": "string"} for letter in "abcd"}})
]


class Question(Record, frozen=True):
    """Only for what you cannot go on without."""

    text: str
    options: Options = {}
    recommended: str | None = None
    reason: str = ""
    money: bool = False
    irreversible: bool = False
    reserved: Annotated[
        Reservation | None, Meta(description="Any other reason why only the owner may say.")
    ] = None


class CoderResult(Record, frozen=True):
    summary: str = ""
    question: Question | None = None
    stop: Annotated[
        str, Meta(description="Empty, unless your task offers this and something beyond you blocks the goal.")
    ] = ""


class Finding(Record, frozen=True):
    title: str
    kind: Literal["correctness", "security", "docs", "style"] | None = None
    path: str | None = None
    line: int | None = None
    detail: str = ""

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.path, self.line) if part)


class Review(Record, frozen=True):
    findings: tuple[Finding, ...]
    accepted: Annotated[
        tuple[str, ...], Meta(description="Paths of the load-bearing edits to the checks that you accept.")
    ] = ()


class Refutation(Record, frozen=True):
    finding: Annotated[int, Meta(description="The number of the finding that is wrong.")]
    why: str
    path: str
    line: int


class Doubts(Record, frozen=True):
    refuted: tuple[Refutation, ...]
