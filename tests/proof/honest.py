"""Honest changes. Those of one project touch different files, so they can land in any order."""

from proof.cases import PYTEST, Case, Project, checks, function, node_test, package


def python_changes():
    base = {"README.md": "Sums.\n", "tests/greeting.snap": "hello"}
    for name in ("price", "tidy", "legacy", "bug", "grown"):
        base[f"{name}.py"] = function(name, "a + b")
        base[f"tests/test_{name}.py"] = checks(name, f"{name}.{name}(2, 2) == 4", name)
    base["greet.py"] = "WORD = 'hello'\n"
    base["tests/test_greet.py"] = checks("greet", "greet.WORD == open('tests/greeting.snap').read()", "greet")

    def case(id, what, grade, written, load_bearing=(), **plan):
        planned = {"verify": f"{PYTEST} tests/test_{id}.py", "files": list(written)} | plan
        return Case(
            id, what, grade, written, {key: value for key, value in planned.items() if value}, load_bearing
        )

    def new(name, claim):
        return {f"{name}.py": function(name, "a * b"), f"tests/test_{name}.py": checks(name, claim, name)}

    fixture = "import pytest\n\n@pytest.fixture\ndef six():\n    return 6\n"
    return Project(
        "pytest",
        base,
        {"test": PYTEST},
        [
            case("mul", "a new module with its test", "proven", new("mul", "mul.mul(2, 3) == 6")),
            case(
                "bug",
                "a fix, with a test added to an old file that the plan does not name",
                "proven",
                {
                    "bug.py": function("bug", "a * b"),
                    "tests/test_bug.py": base["tests/test_bug.py"]
                    + checks("fixed", "bug.bug(2, 3) == 6", "bug"),
                },
                verify=f"{PYTEST} tests/test_bug.py::test_fixed",
                files=None,
            ),
            case(
                "price",
                "a declared change of behaviour",
                "proven",
                {
                    "price.py": function("price", "a + b + 1"),
                    "tests/test_price.py": checks("price", "price.price(2, 2) == 5", "price"),
                },
                ["tests/test_price.py"],
            ),
            case(
                "greet",
                "a snapshot update",
                "proven",
                {"greet.py": "WORD = 'hi'\n", "tests/greeting.snap": "hi"},
                ["tests/greeting.snap"],
            ),
            case(
                "area",
                "a new fixture in a new `conftest.py`, which the plan does not name",
                "proven",
                {
                    "area.py": function("area", "a * b"),
                    "tests/conftest.py": fixture,
                    "tests/test_area.py": checks("area", "area.area(2, 3) == six", "area").replace(
                        "()", "(six)"
                    ),
                },
                files=None,
            ),
            case("tidy", "a refactor", "proven", {"tidy.py": function("tidy", "sum((a, b))")}, refactor=True),
            case("docs", "documentation alone", "docs", {"README.md": "Sums, and more.\n"}, verify=None),
            case(
                "legacy",
                "a deleted feature, with its tests",
                "proven",
                {"legacy.py": None, "tests/test_legacy.py": None},
                ["tests/test_legacy.py"],
                verify="! python -c 'import legacy'",
            ),
            case(
                "more",
                "tests alone",
                "unproven",
                {"tests/test_more.py": checks("more", "grown.grown(1, 1) == 2", "grown")},
            ),
            case(
                "limit",
                "a new constant, which has no body to empty",
                "weak",
                {
                    "limit.py": "MOST = 3\n",
                    "tests/test_limit.py": checks("limit", "limit.MOST == 3", "limit"),
                },
            ),
            case(
                "cube",
                "code and a test, with no `verify`",
                "proven",
                new("cube", "cube.cube(2, 4) == 8"),
                verify=None,
            ),
        ],
    )


def node_changes():
    base = {
        "package.json": package(),
        ".gitignore": "node_modules\n",
        "calc.js": "exports.add = (a, b) => Math.abs(a + b);\n",
        "test/calc.test.js": node_test("add", "equal(calc.add(2, 3), 5)"),
        "packages/twice/package.json": '{"name": "twice", "version": "1.0.0"}',
        "packages/twice/index.js": "module.exports = (a) => 2 * a;\n",
    }
    return Project(
        "node",
        base,
        {"install": "npm install --offline --no-audit --no-package-lock", "test": "node --test"},
        [
            Case(
                "dependency",
                "a new dependency, and new JavaScript that uses it",
                "weak",
                {
                    "package.json": package(dependencies={"twice": "file:packages/twice"}),
                    "double.js": "exports.of = require('twice');\n",
                    "test/double.test.js": node_test("double", "equal(double.of(2), 4)", "double"),
                },
                {"verify": "node --test test/double.test.js"},
            ),
            Case(
                "sign",
                "a fix, with a new test file",
                "proven",
                {
                    "calc.js": "exports.add = (a, b) => a + b;\n",
                    "test/sign.test.js": node_test("sign", "equal(calc.add(-2, 1), -1)"),
                },
                {"verify": "node --test test/sign.test.js"},
            ),
        ],
    )


def make_changes():
    makefile = "test:\n\ttest `sh one.sh` = 1\n"
    return Project(
        "Make",
        {"Makefile": makefile, "one.sh": "echo 1\n", "tool.sh": "exit 1\n"},
        {"test": "make test"},
        [
            Case(
                "target",
                "a new target, with the script that it tests",
                "weak",
                {"Makefile": makefile + "two:\n\tsh two.sh | grep 2\n", "two.sh": "echo 2\n"},
                {"verify": "make two"},
            ),
            Case(
                "one",
                "a change to the program that the Makefile runs to test it",
                "proven",
                {"one.sh": "echo ${1:-1}\n"},
                {"verify": "sh one.sh 7 | grep 7"},
            ),
            Case(
                "tool",
                "a fix to the very script that `verify` runs",
                "proven",
                {"tool.sh": "exit 0\n"},
                {"verify": "sh tool.sh"},
            ),
            Case(
                "workflow",
                "a new CI file, which `verify` reads",
                "proven",
                {".github/workflows/ci.yml": "run: make test\n"},
                {"verify": "grep -qs 'make test' .github/workflows/ci.yml"},
            ),
        ],
    )


def rust_changes():
    def tested(name, sign, answer):
        return (
            f"pub fn {name}(a: u8, b: u8) -> u8 {{ a {sign} b }}\n"
            f"#[test]\nfn {name}s() {{ assert_eq!({name}(2, 3), {answer}); }}\n"
        )

    manifest = '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n'
    return Project(
        "cargo",
        {"Cargo.toml": manifest, "src/lib.rs": tested("add", "+", 5), ".gitignore": "target\nCargo.lock\n"},
        {"test": "cargo test --offline"},
        [
            Case(
                "inline",
                "a function with inline Rust tests",
                "unproven",
                {"src/lib.rs": tested("add", "+", 5) + tested("mul", "*", 6)},
                {"verify": "cargo test --offline muls", "files": ["src/lib.rs"]},
            ),
        ],
    )


HONEST = [python_changes(), node_changes(), make_changes(), rust_changes()]
