"""What coders and reviewers hand back."""

from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Record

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


class CoderResult(Record, frozen=True):
    summary: str = ""
    question: Question | None = None


class Finding(Record, frozen=True):
    title: str
    kind: Literal["correctness", "security", "docs", "style"] | None = None
    path: str | None = None
    line: int | None = None
    detail: str = ""


class Review(Record, frozen=True):
    findings: tuple[Finding, ...]
