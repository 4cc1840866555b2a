import json
import shlex
import subprocess

import pytest

from towpath.project.detect import detect_commands, setup_files

UNITTEST = "import unittest\nclass Sums(unittest.TestCase):\n    def test_one(self): pass\n"
PYTEST = "def test_one(): pass\n"
PROJECT = '[project]\nname = "calc"\nversion = "1"\n'


def package(scripts, **fields):
    return json.dumps({"scripts": scripts, **fields})


def run(command, root):
    return subprocess.run(
        command, shell=True, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


@pytest.mark.parametrize(
    "files",
    [
        {"test_calc.py": UNITTEST},
        {"tests/test_calc.py": UNITTEST, "pyproject.toml": PROJECT},
        {"tests/test_calc.py": UNITTEST, "tests/__init__.py": ""},
    ],
)
def test_plain_unittest_runs_with_no_install(project, files):
    root = project(files)
    commands = detect_commands(root)
    assert list(commands) == ["test"]
    assert "test_one (" in run(commands["test"], root).stdout


@pytest.mark.parametrize(
    ("files", "install"),
    [
        (
            {"pyproject.toml": PROJECT + "[project.optional-dependencies]\ntest = []\ndev = []"},
            "-e '.[test]' pytest",
        ),
        ({"pyproject.toml": PROJECT + "[dependency-groups]\ndev = []"}, "--group dev -e . pytest"),
        ({"setup.py": "setup(extras_require={'testing': ['x']})"}, "-e '.[testing]' pytest"),
        ({"requirements.txt": "", "requirements-dev.txt": ""}, "-r requirements.txt -r requirements-dev.txt"),
        ({"pyproject.toml": PROJECT, "uv.lock": ""}, "uv sync --frozen && uv pip install pytest"),
        ({"pyproject.toml": PROJECT, "poetry.lock": ""}, "poetry install"),
        ({"pyproject.toml": PROJECT, "pdm.lock": ""}, "pdm sync"),
        ({"pyproject.toml": "[broken"}, "pip install pytest"),
    ],
)
def test_python_installs(project, files, install):
    commands = detect_commands(project({"tests/test_calc.py": PYTEST, **files}))
    assert install in commands["install"]
    assert commands["test"].startswith(".venv/bin/python -m pytest")


def test_lint_needs_both_settings_and_an_install(project):
    group = '[dependency-groups]\ndev = ["ruff>=0.5"]\n'
    for text, expected in ((group, False), ("[tool.ruff]", False), (group + "[tool.ruff]", True)):
        commands = detect_commands(project({"pyproject.toml": PROJECT + text}))
        assert ("lint" in commands, "test" in commands) == (expected, False)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, {}),
        (
            {
                "package.json": package(
                    {"test": 'echo "Error: no test specified" && exit 1', "lint": "eslint ."}
                )
            },
            {"install": "npm install --no-package-lock"},
        ),
        (
            {
                "package.json": package({"test": "tap", "lint": "xo"}, devDependencies={"xo": "1"}),
                "yarn.lock": "",
            },
            {"install": "yarn install --frozen-lockfile", "test": "yarn test", "lint": "yarn run lint"},
        ),
        (
            {"package.json": package({"test": "bun test"}), "bun.lock": ""},
            {"install": "bun install --frozen-lockfile", "test": "bun run test"},
        ),
        (
            {"package.json": package({"build": "tsc"}), "package-lock.json": ""},
            {"install": "npm ci", "build": "npm run build"},
        ),
        ({"package.json": "[", "pnpm-lock.yaml": ""}, {"install": "pnpm install --frozen-lockfile"}),
        ({"go.mod": ""}, {"install": "go mod download", "build": "go build -o /dev/null ./..."}),
        (
            {"Cargo.toml": "", "src/lib.rs": "#[test]"},
            {"install": "cargo fetch", "test": "cargo test --no-fail-fast"},
        ),
        ({"Makefile": "all:\n\tcc a.c\ncheck: all\n\t./a.out\n"}, {"test": "make check"}),
        ({"Makefile": "test := 1\nall:\n\tcc a.c\n"}, {"build": "make all"}),
        (
            {"Makefile": "test:\n\tgo test -tags db ./...\nlint:\n\tother\n", "go.mod": "", "a_test.go": ""},
            {"install": "go mod download", "test": "make test"},
        ),
        (
            {"Makefile": "test:\n\ttox\n", "test_calc.py": UNITTEST},
            {"test": "python3 -m unittest discover -v"},
        ),
    ],
)
def test_commands(project, files, expected):
    assert detect_commands(project(files)) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("vitest run --coverage", "npx vitest related --run --passWithNoTests --reporter=verbose {paths}"),
        ("jest -c j.js", "npx jest --passWithNoTests --verbose -c j.js --findRelatedTests {paths}"),
        ("tsc && jest", None),
        ("TZ=UTC vitest", None),
    ],
)
def test_only_a_bare_runner_is_scoped(project, script, expected):
    assert (
        detect_commands(project({"package.json": package({"test": script})})).get("test_scoped") == expected
    )


def test_pnpm_is_kept_from_writing_a_first_lock_file(project):
    commands = detect_commands(project({"package.json": package({"test": "tap"}, packageManager="pnpm@10")}))
    assert commands["install"].endswith("--no-lockfile")
    assert commands["test"] == "pnpm --config.verify-deps-before-run=false test"


def test_in_a_mixture_one_failure_hides_no_other_tests(project):
    root = project(
        {
            "test_calc.py": UNITTEST.replace("pass", "self.fail()"),
            "web app/package.json": package({"test": "node --test"}),
            "web app/a.test.js": "require('node:test')('renders', () => {})",
        }
    )
    commands = detect_commands(root)
    result = run("export npm_config_offline=true; " + commands["install"], root)
    assert result.returncode == 0
    assert not (root / "web app/package-lock.json").exists()
    result = run(commands["test"], root)
    assert result.returncode == 1
    assert "FAIL: test_one" in result.stdout
    assert "renders" in result.stdout


@pytest.mark.parametrize(
    ("paths", "arguments"),
    [(["crates/a/src/it's.rs", "README.md"], "-p a"), (["crates/a/src/lib.rs", "Cargo.lock"], "--workspace")],
)
def test_a_workspace_is_scoped_to_the_packages_that_changed(project, paths, arguments):
    members = {f"crates/{name}/Cargo.toml": f'[package]\nname = "{name}"' for name in "ab"}
    root = project(
        {"Cargo.toml": '[workspace]\nmembers = ["crates/*"]', "crates/a/a.rs": "#[test]", **members}
    )
    command = detect_commands(root)["test_scoped"].replace("{paths}", shlex.join(paths))
    assert run(command.replace("cargo test", "echo"), root).stdout == f"--no-fail-fast {arguments}\n"


def test_production_settings_are_never_offered():
    wanted = [".env", ".env.test.local", "api/.env.local"]
    others = [
        ".env.production",
        ".env.prod.local",
        "deploy/.env",
        "node_modules/",
        ".env/",
        "node_modules/x/.env",
    ]
    assert setup_files(others + wanted) == wanted
