import os
import subprocess
import sys

import pytest

from towpath.evidence.results import REPORTING_ENV, Results, read_results


def outcomes(prefix, passed=(), failed=(), skipped=()):
    groups = {"passed": passed, "failed": failed, "skipped": skipped}
    return {prefix + name: outcome for outcome, names in groups.items() for name in names}


FILE = "tests/test_a.py::"
FAILURES = outcomes(FILE, failed=["test_bad", "TestSum::test_text[a - b]"])
PASSES = outcomes(FILE, ["test_error", "TestSum::test_text[c d]"])
EVERY = FAILURES | PASSES | outcomes(FILE, skipped=["test_later"])
UNITTEST = outcomes("test_u.Sums.test_", failed=["bad", "parts"])
NODE = outcomes(
    "", ["throws an error", "sums > adds #1"], ["sums > deep > bad"], ["sums > later", "sums > some day"]
)
GO = outcomes("calc/a.", failed=["TestBad", "TestBad/one_case"])
JEST = outcomes("t/a.test.js > sums > ", ["adds"], ["bad"], ["later"]) | {"t/b.test.js > adds": "passed"}
CARGO = outcomes("calc::tests::", ["error", "panics"], ["bad"], ["later"])
EXPECTED = {
    "pytest-default": Results(FAILURES, 2, 2, 1),
    "pytest-quiet": Results(FAILURES, 2, 2, 1),
    "pytest-all": Results(FAILURES | PASSES, 2, 2, 1),
    "pytest-verbose": Results(EVERY, 2, 2, 1),
    "pytest-xdist": Results(EVERY, 2, 2, 1),
    "pytest-none": Results(),
    "pytest-collection": Results({"bad/test_b.py": "failed"}, failed=1),
    "pytest-subtests": Results(
        outcomes("u/test_u.py::Sums::test_", ["error", "noisy"], ["bad", "parts"], ["later"]), 3, 3, 1
    ),
    "unittest-default": Results(UNITTEST, 2, 2, 1),
    "unittest-verbose": Results(
        UNITTEST | outcomes("test_u.Sums.test_", ["error", "noisy"], [], ["later"]), 2, 2, 1
    ),
    "node-tap": Results(NODE, 2, 1, 2),
    "node-spec": Results(NODE, 2, 1, 2),
    "node-missing": Results({"b.test.js": "failed"}, failed=1),
    "cargo": Results(CARGO | outcomes("", ["it::outside", "calc::src/lib.rs - one"]), 4, 1, 1),
    "cargo-quiet": Results({"tests::bad": "failed"}, 2, 1, 1),
    "go-plain": Results(GO | {"calc/b": "passed"}, 1, 2),
    "go-verbose": Results(
        GO | outcomes("calc/", ["a.TestError", "b.TestError"], [], ["a.TestLater"]), 2, 2, 1
    ),
    "go-undefined": Results({"calc/b": "failed"}, failed=1),
    "jest": Results(JEST, 2, 1, 1),
    "vitest": Results(JEST, 2, 1, 1),
    "mocha": Results({}, 2, 1, 1),
    "pip-build": None,
    "make-missing": None,
    "cargo-unresolved": None,
}


@pytest.mark.parametrize("name", EXPECTED)
def test_real_output(sample, name):
    """In these samples, failing tests print lines that claim a pass."""
    output = sample(f"{name}.txt")
    assert read_results(output) == EXPECTED[name]
    assert read_results(f"> test\n{output}make: *** Error 1\n".replace("\n", "\r\n")) == EXPECTED[name]


@pytest.mark.parametrize("order", [1, -1])
def test_several_runners_add_up(sample, order):
    names = ["pytest-verbose", "unittest-verbose", "node-spec", "cargo", "go-verbose", "jest", "mocha"][
        ::order
    ]
    results = read_results("".join(sample(f"{name}.txt") for name in names))
    assert results.tests == {
        test: outcome for name in names for test, outcome in EXPECTED[name].tests.items()
    }
    assert (results.passed, results.failed) == (16, 10)


def test_a_run_that_a_test_printed_is_not_the_run(sample):
    printed = "tests/test_a.py::test_ghost PASSED\n"
    assert (
        read_results(sample("pytest-all.txt").replace(printed, sample("pytest-subtests.txt")))
        == EXPECTED["pytest-all"]
    )
    for claim in ("=== test session starts ===\n", "=== 5 passed in 0.01s ===\n"):
        results = read_results(sample("pytest-all.txt").replace(printed, claim))
        assert results.tests.items() >= FAILURES.items()


def test_namesakes_stay_apart_and_the_workspace_stays_out():
    output = "TAP version 13\nok 1 - reads /ws/3/a.txt\nnot ok 2 - reads /ws/3/a.txt\n"
    assert read_results(output, root="/ws/3").tests == {"reads a.txt": "failed", "reads a.txt #2": "passed"}


def test_junit(sample):
    python, node = sample("pytest.xml").encode(), sample("node.xml").encode()
    results = read_results(sample("pytest-quiet.txt"), [python, b"<cut", node])
    assert (results.passed, results.failed, results.skipped) == (4, 3, 3)
    assert results.tests["tests.test_a::test_later"] == "skipped"
    assert read_results("ok", [b"<html/>"]) is None


def test_a_green_report_hides_no_printed_failure(sample):
    results = read_results(sample("pytest-quiet.txt"), [b'<testsuite><testcase name="a"/></testsuite>'])
    assert results == Results(FAILURES | {"a": "passed"}, 1, 2)


@pytest.mark.parametrize("options", ["-q", "-qq -rN", "-s", "-n1 -q"])
def test_pytest_names_every_test_whatever_the_project_says(tmp_path, options):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = -q -x -ra --strict-config")
    (tmp_path / "test_a.py").write_text("import absent")
    (tmp_path / "test_b.py").write_text("def test_bad(): assert 0\ndef test_good(): print('hello')")
    command = [sys.executable, "-m", "pytest", *options.split()]
    run = subprocess.run(
        command, cwd=tmp_path, env=os.environ | REPORTING_ENV, capture_output=True, text=True
    )
    tests = read_results(run.stdout).tests
    assert (tests["test_b.py::test_bad"], tests["test_b.py::test_good"]) == ("failed", "passed")


def test_nodes_suites_fail_only_for_their_own_faults(tmp_path):
    (tmp_path / "a.test.js").write_text("""const { test } = require('node:test');
        test('first', async (t) => { await t.test('bad', () => { throw Error('a\\nok 1 - ghost') }) });
        test('second', async (t) => { await t.test('good', () => {}); throw Error('own') });""")
    for reporter in ("tap", "spec"):
        command = ["node", "--test", f"--test-reporter={reporter}"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert read_results(run.stdout).tests == outcomes("", ["second > good"], ["first > bad", "second"])
