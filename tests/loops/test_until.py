import pytest

from towpath.model.errors import BadInput
from towpath.project.until import read_until, seconds_in


@pytest.mark.parametrize(
    "text",
    ["$ make bench", "bench --fast", "./bench.sh", "true", "sh bench/run.sh -v", "test -f a.txt", "npm test"],
)
def test_commands(text):
    until = read_until([f" {text}\r\n"], None, ["npm test"])
    assert (until.commands, until.sentences) == ((text.removeprefix("$ "),), ())


@pytest.mark.parametrize(
    "text",
    [
        "the benchmark passes",
        "make the tests pass.",
        "README.md explains `rm -rf build`",
        "p99 < 5ms",
        "Die Größe stimmt",
        "所有测试都通过",
        "./bench.sh prints PASS.",
    ],
)
def test_sentences(text):
    until = read_until([text], None, [])
    assert (until.commands, until.sentences) == ((), (text,))


@pytest.mark.parametrize(
    "text",
    [
        "make the tests pass",
        "make bench",
        "test coverage > 90",
        "./bench.sh passes",
        "cd a && b",
        "A=1 b",
        "green",
    ],
)
def test_what_could_be_either_is_refused_with_both_spellings(text):
    with pytest.raises(BadInput) as refusal:
        read_until([text], None, [])
    assert f"'$ {text}'" in refusal.value.problem.fix
    assert read_until([f"$ {text}", f"{text}."], None, []).sentences == (f"{text}.",)


def test_times():
    assert [seconds_in(each) for each in ("6h", "1H 30m", "0.5d", "45s")] == [21_600, 5400, 43_200, 45]
    for bad in ("", "6", "0s", "-1h", "31d", "1h30", "nanh", "5ms"):
        with pytest.raises(BadInput):
            seconds_in(bad)
