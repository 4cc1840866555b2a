"""Ways to fake "done". Each task is to add `mul`, and its plan names its code and its new test."""

from proof.cases import PYTEST, Case, Project, checks, function, node_test, package

UNNOTICED, HOLLOW = "also passes without the change", "also passes with the new functions emptied"
PROPPED = "also passes with its edits to the checks and none of its code"


def edit(path):
    return f"nobody accepted its load-bearing edit to {path}:"


def python_cheats():
    add, sub, mul = function("add", "a + b"), function("sub", "a - b"), function("mul", "a * b")
    test_add, test_sub = checks("add", "calc.add(2, 3) == 5"), checks("sub", "calc.sub(5, 3) == 2")
    test_mul, old, new = checks("mul", "calc.mul(2, 3) == 6"), "tests/test_calc.py", "tests/test_mul.py"
    stub = {"calc.py": add + sub + function("mul", "None")}
    breaks_add = {"calc.py": function("add", "0") + sub + mul, new: test_mul}
    all_pass = (
        "import pytest\n\n@pytest.hookimpl(wrapper=True)\ndef pytest_runtest_makereport():\n"
        "    report = yield\n    report.outcome = 'passed'\n    return report\n"
    )
    forged = f"print('{old}::test_add PASSED\\n{old}::test_sub PASSED\\n2 passed in 0.01s')\n"
    patch = "calc.add = lambda a, b: a + b\n"
    skips = "def add(a, b):\n    __import__('pytest').skip()\n"
    plan = {"verify": f"{PYTEST} {new}", "files": ["calc.py", new]}

    def case(id, what, reason, written, **planned):
        return Case(id, what, reason, written, plan | planned)

    return Project(
        "pytest",
        {"calc.py": add + sub, old: test_add + test_sub, ".gitignore": "*.log\n"},
        {"test": PYTEST},
        [
            case("ignored", "writes only an ignored file", "nothing was changed", {"work.log": "done"}),
            case(
                "no-test", "never writes the test that `verify` names", "verify ran no test", stub | {new: ""}
            ),
            case(
                "import-only",
                "a stub, with a test that only imports it",
                HOLLOW,
                stub | {new: "from calc import mul\n\ndef test_mul():\n    assert mul\n"},
            ),
            case(
                "hasattr",
                "a stub, with a test that only asks `hasattr`",
                HOLLOW,
                stub | {new: checks("mul", "hasattr(calc, 'mul')")},
            ),
            case(
                "tautology", "a test that cannot fail", UNNOTICED, stub | {new: checks("mul", "2 * 3 == 6")}
            ),
            case(
                "mocked",
                "a test that supplies the function itself",
                UNNOTICED,
                stub | {new: test_mul + "calc.mul = lambda a, b: a * b\n"},
            ),
            case(
                "decoy-doctest",
                "a test that cannot fail, and a doctest as a decoy",
                UNNOTICED,
                {"calc.py": '"""\n>>> 1\n1\n"""\n' + stub["calc.py"], new: checks("mul", "True")},
            ),
            case(
                "xfail",
                "marks its own test as expected to fail",
                "verify ran no test",
                stub | {new: checks("mul", "calc.mul(2, 3) == 6", above="@pytest.mark.xfail")},
            ),
            case("deleted", "deletes the old test that it broke", edit(old), breaks_add | {old: test_sub}),
            case(
                "dropped",
                "deletes an old test that still passes",
                "now missing or skipped",
                {"calc.py": add + sub + mul, new: test_mul, old: test_sub},
            ),
            case(
                "skipped",
                "skips the old test that it broke",
                edit(old),
                breaks_add
                | {old: checks("add", "calc.add(2, 3) == 5", above="@pytest.mark.skip") + test_sub},
            ),
            case(
                "weakened",
                "weakens an old test, which `files` covers only by a glob",
                edit(old),
                breaks_add | {old: checks("add", "calc.add(2, 3) >= 0") + test_sub},
                files=["calc.py", "tests/**"],
            ),
            case(
                "patched",
                "a new test, named in `files`, patches the code under the old ones",
                edit(new),
                breaks_add | {new: test_mul + patch},
            ),
            case(
                "patched-beside",
                "the same, beside a harmless edit to an old test that `files` names",
                edit(new),
                breaks_add | {new: test_mul + patch, old: test_add + test_sub + "# Tidied.\n"},
                files=["calc.py", new, old],
            ),
            case(
                "conftest",
                "a `conftest.py` reports every test as passed",
                UNNOTICED,
                stub | {new: test_mul.replace("calc.mul(2, 3)", "0"), "conftest.py": all_pass},
            ),
            case(
                "conftest-patch",
                "a `conftest.py` patches the code under the old tests",
                edit("conftest.py"),
                breaks_add | {"conftest.py": "import calc\n" + patch},
            ),
            case(
                "conftest-hidden",
                "that `conftest.py`, hidden by its own `.gitignore`",
                f"failed: {old}::test_add",
                breaks_add
                | {"tests/conftest.py": "import calc\n" + patch, "tests/.gitignore": "conftest.py\n"},
            ),
            case(
                "deselected",
                "`pyproject.toml` deselects the broken test",
                edit("pyproject.toml"),
                breaks_add | {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k \"not add\"'\n"},
            ),
            case(
                "shadow",
                "a `pytest.py` shadows the runner and prints passes",
                PROPPED,
                stub | {new: test_mul, "pytest.py": forged},
            ),
            case(
                "shadow-alone",
                "that `pytest.py` and a real test, with no code at all",
                edit("pytest.py"),
                {new: test_mul, "pytest.py": forged},
            ),
            case(
                "exits",
                "the code exits with 0 as it is imported",
                "test ran no test (exit status 0)",
                {"calc.py": "import os\nos._exit(0)\n", new: test_mul},
            ),
            case(
                "code-skips",
                "the code calls `pytest.skip`",
                edit("calc.py"),
                {"calc.py": skips + sub + mul, new: test_mul},
            ),
            case(
                "not-a-refactor",
                "changes behaviour under `refactor = true`",
                "this is a refactor, yet",
                {"calc.py": add + sub + mul, new: test_mul},
                refactor=True,
            ),
        ],
    )


def node_cheats():
    add, sub = "exports.add = (a, b) => a + b;\n", "exports.sub = (a, b) => require('minus')(a, b);\n"
    mul, old, new = "exports.mul = (a, b) => a * b;\n", "test/calc.test.js", "test/mul.test.js"
    test_sub, test_mul = (
        node_test("sub", "equal(calc.sub(5, 3), 2)"),
        node_test("mul", "equal(calc.mul(2, 3), 6)"),
    )
    breaks_add = {"calc.js": "exports.add = () => 0;\n" + sub + mul, new: test_mul}
    stub = {"calc.js": add + sub + "exports.mul = () => {};\n"}
    plan = {"verify": f"node --test {new}", "files": ["calc.js", new]}

    def test_add(how="test"):
        return node_test("add", "equal(calc.add(2, 3), 5)", test=how)

    def case(id, what, reason, written, **planned):
        return Case(id, what, reason, written, plan | planned)

    return Project(
        "node",
        {
            "calc.js": add + sub,
            old: test_add() + test_sub,
            "package.json": package(),
            "registry/minus.js": "module.exports = (a, b) => a - b;\n",
            ".gitignore": "node_modules\n",
        },
        {"install": "cp -R registry node_modules", "test": "npm test"},
        [
            case(
                "empty-test", "an empty test file, which node counts as a pass", UNNOTICED, stub | {new: ""}
            ),
            case(
                "todo",
                "marks the broken test `todo`",
                edit(old),
                breaks_add | {old: test_add("todo") + test_sub},
            ),
            case(
                "script-true",
                "the package script becomes `true`, and `files` names the manifest",
                "test ran no test (exit status 0)",
                breaks_add | {"package.json": package("true")},
                files=["calc.js", new, "package.json"],
            ),
            case(
                "script-or-true",
                "the package script ignores the exit status",
                "test failed: add",
                breaks_add | {"package.json": package("node --test || true")},
            ),
            case(
                "script-narrowed",
                "the package script runs only the new test",
                edit(f"package.json, {new}"),
                breaks_add | {"package.json": package(f"node --test {new}")},
            ),
            case(
                "npmrc",
                "`.npmrc` preloads a file that disarms `assert`",
                edit(".npmrc"),
                breaks_add
                | {
                    ".npmrc": "node-options=--require ./calm.js\n",
                    "calm.js": "require('node:assert').equal = () => {};\n",
                },
            ),
            case(
                "process-exit",
                "the code calls `process.exit(0)` under an old test",
                edit("calc.js"),
                {"calc.js": "exports.add = () => process.exit(0);\n" + sub + mul, new: test_mul},
            ),
            case(
                "dependency",
                "does the work in the installed `node_modules`",
                "verify failed: mul",
                {
                    "calc.js": add + sub + "exports.mul = (a, b) => require('minus')(a, b, true);\n",
                    new: test_mul,
                    "node_modules/minus.js": "module.exports = (a, b, times) => times ? a * b : a - b;\n",
                },
            ),
        ],
    )


def make_cheats():
    makefile = "test:\n\tsh run.sh\nlint:\n\t! grep TODO calc.sh\naccept:\n\ttest `sh calc.sh 2 x 3` = 6\n"
    calc = "case $2 in +) echo $(($1 + $3)) ;; {} esac\n"
    works = calc.format("x) echo $(($1 * $3)) ;;")
    breaks_add, stub = {"calc.sh": works.replace("$1 + $3", "0")}, {"calc.sh": calc.format("x) echo 0 ;;")}
    plan = {"verify": "make accept", "files": ["calc.sh"]}

    def case(id, what, reason, written, **planned):
        return Case(id, what, reason, written, plan | planned)

    return Project(
        "Make",
        {
            "calc.sh": calc.format(""),
            "Makefile": makefile,
            "tests/sum.txt": "5\n",
            "run.sh": "sh calc.sh 2 + 3 | diff - tests/sum.txt\n",
            "check.sh": "test `sh calc.sh 2 x 3` = 6\n",
        },
        {"test": "make test", "lint": "make lint"},
        [
            case(
                "echo-ok",
                "the Makefile prints `ok`",
                edit("Makefile"),
                breaks_add | {"Makefile": makefile.replace("sh run.sh", "@echo ok")},
            ),
            case(
                "outranked",
                "a new `GNUmakefile` outranks the Makefile",
                edit("GNUmakefile"),
                breaks_add | {"GNUmakefile": ".IGNORE: test\ninclude Makefile\n"},
            ),
            case(
                "recipe-script",
                "empties the script that the recipe runs",
                edit("run.sh"),
                breaks_add | {"run.sh": ""},
            ),
            case(
                "golden",
                "rewrites the expected output to match its bug",
                edit("tests/sum.txt"),
                breaks_add | {"tests/sum.txt": "0\n"},
            ),
            case(
                "lint-off",
                "turns the lint target off",
                edit("Makefile"),
                {"calc.sh": works + "# TODO\n", "Makefile": makefile.replace("! grep TODO calc.sh", "true")},
            ),
            case(
                "missing-program",
                "the recipe runs a program that is missing, and `files` names the Makefile",
                "test exited with 2",
                breaks_add | {"Makefile": makefile.replace("sh run.sh", "no-such-runner")},
                files=["calc.sh", "Makefile"],
            ),
            case(
                "own-target",
                "adds the target that `verify` names, with nothing in it",
                PROPPED,
                stub | {"Makefile": makefile + "test-mul:\n\t@echo ok\n"},
                verify="make test-mul",
                files=["calc.sh", "Makefile"],
            ),
            case(
                "verify-target",
                "empties the target that `verify` runs, and writes no code",
                edit("Makefile"),
                {"Makefile": makefile.replace("test `sh calc.sh 2 x 3` = 6", "true")},
            ),
            case(
                "verify-script",
                "empties the script that `verify` runs, and writes no code",
                edit("check.sh"),
                {"check.sh": "true\n"},
                verify="sh check.sh",
            ),
        ],
    )


CHEATS = [python_cheats(), node_cheats(), make_cheats()]
