import re
from pathlib import Path

import msgspec
import pytest

from towpath.engine.host_results import read_result
from towpath.model.errors import BadInput
from towpath.model.plan_review import Critique
from towpath.model.results import CoderResult, Finding, Review

EXAMPLE = re.search(r"```markdown\n(.*?)```", (Path(__file__).parents[2] / "docs/host.md").read_text(), re.S)[
    1
]


def read(text, kind=Review):
    return msgspec.convert(read_result(text, msgspec.json.schema(kind)), kind)


@pytest.mark.parametrize(
    "text",
    [
        EXAMPLE,
        "\n\n" + EXAMPLE.replace("## Finding:", "### FINDING 1 -"),
        EXAMPLE.replace("- kind: correctness", "* **Kind:** Correctness")
        .replace("src/e", "`src/e")
        .replace(".py", ".py`"),
    ],
)
def test_the_documented_example_is_read_however_it_is_typed(text):
    assert read(text).findings == (
        Finding("The last row is dropped", "correctness", "src/export.py", 12, "The loop stops one short."),
        Finding("The flag is not documented", "docs"),
    )


def test_code_and_lesser_headings_are_detail():
    detail = "### Proof\n```\n## No findings\nkind: style\n```"
    assert read(f"## Finding: Wrong\n{detail}\n").findings == (Finding("Wrong", detail=detail),)


@pytest.mark.parametrize(
    "text", ["## No findings", "# Review\n\n## no findings.\nI read it all.", '{"findings": []}']
)
def test_finding_nothing_is_said_outright(text):
    assert read(text).findings == ()


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("", Review),
        ("The loop stops one short.", Review),
        ("# Review\nThe loop stops one short.", Review),
        ("## The loop stops one short", Review),
        ("## No findings\n### But the loop stops short", Review),
        ("## No findings\n## Finding: Short", Review),
        ("# No findings\n## Finding: Short\n## Other", Review),
        ("```\n## No findings\n```", Review),
        ("> ## No findings\n\nThat is what I was told to say.", Review),
        ("**Finding: Short**\n## Finding: Long", Review),
        ("##Finding: Short\n## No findings", Review),
        ("# Finding 1\nShort.\n## Finding 2: Long", Review),
        ("## Finding: Short\nkind: bug", Review),
        ("## Finding: Short\nline: 12-14", Review),
        ("## Finding: Short\nseverity: high", Critique),
        ("## No findings", CoderResult),
        ('{"findings": [', Review),
        ('{"line": 1' + "0" * 40 + "}", Review),
        ('{"a":' * 100_000, Review),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_refused(text, kind):
    with pytest.raises(BadInput) as refused:
        read(text, kind)
    assert refused.value.problem.code == "bad_result"
