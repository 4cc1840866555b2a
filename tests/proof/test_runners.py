"""Results from runners that name no passing test, and from JUnit XML."""

from proof.cases import PYTEST, checks, function, set_up
from support.world import task, writes


def unit_tests(**claims):
    methods = (f"    def test_{name}(self):\n        assert {claim}\n" for name, claim in claims.items())
    return "import unittest\nimport calc\n\nclass Calc(unittest.TestCase):\n" + "".join(methods)


def test_unittests_counts_show_a_dropped_test_and_let_an_added_one_land(world):
    old = {"add": "calc.add(2, 3) == 5", "zero": "calc.add(0, 0) == 0"}
    files = {"calc.py": function("add", "a + b"), "test_calc.py": unit_tests(**old)}
    set_up(world, files, {"test": "python -m unittest"}, limits={"attempts": 1})
    world.script("coder.drops", writes({"test_calc.py": unit_tests(add=old["add"])}))
    more = {"test_calc.py": unit_tests(**old, mul="calc.mul(2, 3) == 6")}
    world.script("coder.adds", writes(more | {"calc.py": files["calc.py"] + function("mul", "a * b")}))

    done = world.build(task("drops"), task("adds", verify="python -m unittest test_calc.Calc.test_mul"))

    assert "now missing or skipped" in done.tasks["drops"]["reason"], done
    assert done.tasks["adds"]["proof"] == "proven", done


def test_junit_xml_names_the_tests_of_a_silent_command(world):
    files = {"calc.py": "", "test_calc.py": checks("one", "True") + checks("two", "True")}
    set_up(
        world, files, {"test": f'{PYTEST} --junitxml "$TOWPATH_JUNIT" > /dev/null'}, limits={"attempts": 1}
    )
    world.script("coder", writes({"test_calc.py": checks("one", "True")}))

    assert "missing or skipped: test_calc::test_two" in world.build(task("a")).tasks["a"]["reason"]
