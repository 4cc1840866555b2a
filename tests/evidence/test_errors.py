import subprocess
import sys

import pytest

from towpath.evidence.errors import excerpt, first_error, missing_program


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("pip", "ERROR: Invalid requirement"),
        ("pip-build", "ModuleNotFoundError: No module named 'nothing_of_the_kind'"),
        ("npm-ci", "npm error The `npm ci` command can only"),
        ("npm-missing", "sh: 1: nosuchtool: not found"),
        ("make-missing", "make: nosuchtool: No such file"),
        ("pytest-verbose", "assert 1 == 2"),
        ("pytest-collection", "ImportError: cannot import name 'nope'"),
        ("unittest-import", "ImportError: cannot import name 'nope'"),
        ("unittest-verbose", "AssertionError: 1 != 2"),
        ("node-tap", "error: '1 == 2'"),
        ("node-spec", "AssertionError [ERR_ASSERTION]: 1 == 2"),
        ("node-missing", "Error: Cannot find module './nope'"),
        ("cargo", "thread 'tests::bad'"),
        ("cargo-unresolved", "error[E0432]: unresolved import"),
        ("go-verbose", "--- FAIL: TestBad"),
        ("go-undefined", "b/b_test.go:3:32: undefined: Two"),
    ],
)
def test_the_first_real_error(sample, name, start):
    assert first_error(sample(f"{name}.txt")).startswith(start)


def test_without_an_error_the_last_line_stands():
    assert (first_error(""), first_error("warning: error: x\nstopped\n\n")) == ("", "stopped")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("nosuchtool -x", "nosuchtool"),
        ("bash -c nosuchtool", "nosuchtool"),
        ("env nosuchtool", "nosuchtool"),
        (".venv/bin/python -V", ".venv/bin/python"),
        ("printf 'a:\\n\\tnosuchtool' | make -f -", "nosuchtool"),
        ("""echo '{"scripts": {"test": "nosuchtool"}}' > package.json; npm test --offline""", "nosuchtool"),
        (f"'{sys.executable}' -S -m pytest", "pytest"),
        (f"'{sys.executable}' -c 'import absent'", None),
        ("exit 127", "a program that it runs"),
        ("cat absent.txt", None),
        ("nosuchtool; true", None),
    ],
)
def test_a_missing_program(tmp_path, command, expected):
    run = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert missing_program(run.stdout + run.stderr, run.returncode) == expected


def test_an_excerpt_keeps_the_error_and_the_end(sample):
    output = "building\n" * 5000 + sample("pytest-verbose.txt") + "cleaning\n" * 5000 + "the end"
    text = excerpt(output, 3000)
    assert len(text) <= 3000
    assert "E   assert 1 == 2" in text
    assert text.endswith("the end")
    assert "\x1b" not in text


def test_a_short_output_is_its_own_excerpt():
    assert excerpt("\x1b[31mone\x1b[0m\n\n\x1b]0;title\x07two\n") == "one\n\ntwo"
