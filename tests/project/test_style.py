import pytest

from towpath.project.style import subject


@pytest.mark.parametrize(
    ("title", "recent", "expected"),
    [
        ("Add\n\x1bexport\u202e", [], "Add export"),
        ("Add export", ["fix(ui): trim names", "Merge branch 'x'", "Initial commit"], "feat: add export"),
        ("Fix rounding", ["feat: Add sums"], "fix: Rounding"),
        ("docs: Explain export", ["feat: add sums"], "docs: explain export"),
        ("add export", ["Add sums.", "Trim names."], "Add export."),
        ("Add export.", ["add sums", "trim names", "Tidy"], "add export"),
        ("CSV export", ["add sums"], "CSV export"),
        ("to_csv takes a path", ["Add sums"], "to_csv takes a path"),
    ],
)
def test_a_subject_follows_the_history(title, recent, expected):
    assert subject(title, recent) == expected
