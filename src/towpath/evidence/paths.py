"""What part a file plays: the work, its tests, or what decides whether they pass."""

import re
from fnmatch import translate
from typing import Literal

from towpath.evidence.scripts import named_by

__all__ = ["Kind", "classify", "holds_inline_tests", "is_program", "is_test_module", "named_by"]

Kind = Literal["test", "judge", "manifest", "lock", "docs", "code"]


def _any_of(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs.split())))


JUDGE_FILES = _any_of("""
    towpath.toml [Mm]akefile GNUmakefile *.mk [Jj]ustfile Taskfile.y*ml .tool-versions .pre-commit-config.yaml
    .gitlab-ci.yml .travis.yml azure-pipelines.yml Jenkinsfile
    conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py .coveragerc
    ruff.toml .ruff.toml .flake8 mypy.ini .mypy.ini pylintrc .pylintrc pyrightconfig.json
    sitecustomize.* usercustomize.* *.pth pyvenv.cfg
    .npmrc .yarnrc .yarnrc.yml .pnpmfile.* .pnp.* bunfig.toml node.config.json .mocharc* .taprc .nycrc* .c8rc*
    jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.* vite.config.* setupTests.*
    ava.config.* karma.conf.* playwright.config.* babel.config.* .babelrc* tsconfig*.json turbo.json
    eslint.config.* .eslintrc* .eslintignore biome.json* .oxlintrc* .prettierrc* .prettierignore
    clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml rust-toolchain* nextest.toml .golangci.*
""")
JUDGE_FOLDERS = _any_of("""
    node_modules .venv venv site-packages __pycache__ *.dist-info *.egg-info .cargo .yarn .ci
    .circleci .buildkite
""")
SHADOWS = _any_of("""
    pytest _pytest py pluggy iniconfig packaging pygments xdist execnet coverage unittest doctest pip venv
    argparse ast bdb collections contextlib dataclasses difflib dis enum fnmatch functools gettext importlib
    inspect linecache locale logging pathlib pdb pkgutil pprint re runpy shlex shutil signal tempfile textwrap
    tokenize traceback typing warnings weakref
""")
"""The runners, and what they import as they start: `python -m` looks in the current folder first."""
LOCKS = _any_of(
    "*.lock *.lockb package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum pylock*.toml"
)
MANIFESTS = _any_of(
    "package.json pnpm-workspace.yaml pyproject.toml setup.cfg setup.py Pipfile Cargo.toml go.mod go.work"
)
REQUIREMENTS = re.compile(r"(^|/)([\w.-]*requirements[\w.-]*|constraints|requirements/[\w.-]+)\.(txt|in)$")
TEST_FILES = _any_of("""
    test_*.py *_test.* *_tests.py test.py tests.py *.test.* *.spec.* *.test-d.ts *_spec.rb *.snap
    test.[jt]s test.[cm][jt]s test-*.[jt]s test-*.[cm][jt]s *-test.[jt]s *-test.[cm][jt]s tests.rs
    test_*.c test_*.cpp test_*.sh test.sh testutil*.* test_util*.* test-util*.* test_helper*.*
    *.golden *.bats
""")
TEST_FOLDERS = _any_of("""
    test tests __tests__ e2e testdata test_data test-data fixtures __fixtures__ __mocks__ __snapshots__
    testutil testutils test-utils test_utils
""")
PROGRAMS = _any_of("*.py *.[jt]s *.[cm][jt]s *.[jt]sx *.rb *.go *.rs *.c *.cpp *.sh *.bats")
TOP_TEST_FOLDERS = ("spec", "testing", "snapshots")
PROSE = _any_of("*.md *.mdx *.markdown *.rst *.adoc")
NOTICES = re.compile(
    r"(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|NEWS|HISTORY)[A-Z-]*(\.txt)?"
)
DOC_ASSETS = _any_of("*.txt *.html *.css *.png *.jpg *.jpeg *.gif *.svg *.webp *.pdf")
INLINE_TESTS = {
    ".rs": rb"#\[(\w+::)*\w*test\b|#\[cfg\(test\)\]|^[ \t]*+//[/!] *+```(?!text|ignore|toml|json|sh)",
    ".py": rb"^[ \t]*+(r?\"\"\"|r?''')?>>> ",
    **dict.fromkeys((".js", ".jsx", ".mjs", ".mts", ".ts", ".tsx"), rb"import\.meta\.vitest"),
}


def classify(path: str) -> Kind:
    *folders, name = path.split("/")
    if _is_judge(path, folders, name):
        return "judge"
    if REQUIREMENTS.search(path):
        return "manifest"
    if any(map(TEST_FOLDERS.match, folders)) or (folders and folders[0] in TOP_TEST_FOLDERS):
        return "test"
    if LOCKS.match(name):
        return "lock"
    if MANIFESTS.match(name):
        return "manifest"
    if (
        PROSE.match(name)
        or NOTICES.fullmatch(name)
        or ({"doc", "docs"} & {*folders} and DOC_ASSETS.match(name))
    ):
        return "docs"
    return "test" if TEST_FILES.match(name) else "code"


def _is_judge(path: str, folders: list[str], name: str) -> bool:
    if JUDGE_FILES.match(name) or name == "node_modules" or any(map(JUDGE_FOLDERS.match, folders)):
        return True
    if path.startswith((".github/workflows/", ".github/actions/")):
        return True
    module = re.match(r"(?:src/)?(\w+)[./]", path)
    return bool(module and name.endswith((".py", ".pyc", ".so")) and SHADOWS.match(module[1]))


def is_program(path: str) -> bool:
    return bool(PROGRAMS.match(path))


def is_test_module(path: str) -> bool:
    """A file that a runner would pick by its name, as against a helper or data."""
    return is_program(path) and bool(TEST_FILES.match(path.rpartition("/")[2]))


def holds_inline_tests(path: str, content: bytes) -> bool:
    """Then its path cannot tell its tests from its code."""
    pattern = INLINE_TESTS.get(path[path.rfind(".") :])
    return bool(pattern and re.search(pattern, content, re.MULTILINE))
