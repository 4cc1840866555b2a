import json

import pytest

from towpath.evidence.paths import classify, holds_inline_tests, named_by

KINDS = {
    "test": """tests/helpers.py test_a.py a/b_test.go src/a.spec.ts src/__snapshots__/a.snap test.js
        pkg/testdata/in.md tests/fixtures/app/package.json""",
    "judge": """Makefile tests/conftest.py pytest.ini pytest.py unittest/__main__.py src/sitecustomize.py
        .npmrc towpath.toml node_modules/x/index.js .github/workflows/ci.yml .cargo/config.toml jest.config.js
        x.dist-info/entry_points.txt argparse.py a.pth""",
    "manifest": "package.json crates/a/Cargo.toml requirements-dev.txt tests/requirements.txt go.mod",
    "lock": "uv.lock package-lock.json go.sum",
    "docs": "README.md LICENSE-MIT docs/flow.png CHANGES.txt",
    "code": "src/calc/logging.py contest.py docs/conf.py build.rs words.txt py/main.c src/spec/a.py",
}


@pytest.mark.parametrize("kind", KINDS)
def test_classify(kind):
    paths = KINDS[kind].split()
    assert {path: classify(path) for path in paths} == dict.fromkeys(paths, kind)


SCRIPTS = {
    "pretest": "node -r ./setup.js gen.js",
    "test": "npm run unit",
    "unit": "sh check.sh",
    "x": "./other.sh",
}
FILES = {
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "Makefile": "PY ?= python3\nall: ready\n\t@cc main.c\nready:\n\t$(PY) tools/gen.py\ntest: all\n"
    "\t-cd web && ./run\nrelease:\n\t./other.sh\n",
    "check.sh": "# ./other.sh\nsh check.sh\n",
    "ci/all.sh": '. "$(dirname "$0")/lib.sh"\n',
    **dict.fromkeys(["setup.js", "gen.js", "other.sh", "main.c", "tools/gen.py", "web/run", "ci/lib.sh"], ""),
}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("CI=1 bash -e ./check.sh && ruff check tools/gen.py", {"check.sh"}),
        (("sh", "-c", "python -m tools.gen"), {"tools/gen.py"}),
        ("npm test", {"setup.js", "gen.js", "check.sh"}),
        ("make -j 2 test", {"tools/gen.py", "web/run"}),
        ("make", {"tools/gen.py"}),
        ("(cd web && ./run); ci/all.sh", {"web/run", "ci/all.sh", "ci/lib.sh"}),
        ("sh ../check.sh; echo 'unclosed", set()),
    ],
)
def test_the_files_that_a_command_runs(command, expected):
    files = {path: text.encode() for path, text in FILES.items()}
    assert named_by([command], files.get) == named_by({"test": command}, files.get) == expected


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("a.rs", b"#[tokio::test]\nasync fn a() {}", True),
        ("a.rs", b"/// ```\n/// one();", True),
        ("a.rs", b"fn test() {}", False),
        ("a.py", b'def a():\n    """\n    >>> a()\n    """', True),
        ("a.py", b"print('>>> ')", False),
        ("a.ts", b"if (import.meta.vitest) {}", True),
        ("Makefile", b"#[test]", False),
    ],
)
def test_inline_tests(path, content, expected):
    assert holds_inline_tests(path, content) is expected
