import subprocess
import sys

import pytest

from towpath.evidence.hollow import hollow, import_failure

BASE = b"""
import math
def _round(x): return math.floor(x)
def price(x): return _round(x)
class Cart:
    def size(self): return 1
"""
NEW = b'''
def logged(function): return function
def price(x, tax=0): return x + tax
@logged
def total(xs):
    """>>> total([1])"""
    return sum(xs)
class Cart:
    def size(self): return 2
    @property
    def name(self): return "cart"
'''


def test_names_stay_and_the_work_goes():
    module = {}
    exec(hollow(BASE, NEW), module)
    assert module["price"](2.5, tax=1) == 2
    assert (module["total"]([1]), module["total"].__doc__) == (None, ">>> total([1])")
    assert (module["Cart"]().size(), module["Cart"]().name) == (1, None)


def test_a_stub_is_its_own_mutant():
    assert hollow(None, b"def export():\n    pass\n") == b"def export():\n    pass\n"


@pytest.mark.parametrize(
    "new",
    [
        BASE + b"LIMIT = 3",
        BASE + b"class Row:\n    name: str",
        BASE + b"class Store(Protocol):\n    def get(self): ...",
        b"def broken(",
        b"\0\xff",
    ],
)
def test_nothing_to_empty(new):
    assert hollow(BASE, new) is None


@pytest.mark.parametrize(
    "name",
    [
        "pytest-collection",
        "unittest-import",
        "node-missing",
        "node-function",
        "cargo-unresolved",
        "go-undefined",
    ],
)
def test_an_import_failure_stands_only_alone(sample, name):
    output = sample(f"{name}.txt")
    assert import_failure(output)
    for other in ("pytest-quiet", "unittest-default", "node-tap", "node-spec", "cargo", "go-plain", "vitest"):
        assert not import_failure(output + sample(f"{other}.txt"))


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("json.nope()", True),
        ("json.JSONDecoder().nope()", True),
        ("nope()", True),
        ("json.loads('null').nope", False),
        ("assert 'ImportError' == 'NameError'", False),
        ("pass", False),
    ],
)
def test_failures_inside_a_test(tmp_path, statement, expected):
    (tmp_path / "test_a.py").write_text(f"import json\ndef test_a():\n    {statement}\n")
    command = [sys.executable, "-m", "pytest"]
    run = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)
    assert import_failure(run.stdout) is expected
