"""Python: every installer fills a `.venv` in the workspace, so the checks are the same for all."""

import re
import shlex
import sys
from pathlib import Path
from typing import Any

from towpath.project.stacks import Commands, find, table, text_of, toml_of

PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
MANIFESTS = (*PACKAGING, "requirements.txt")
PYTHON = ".venv/bin/python"
FOR_TESTS = ("test", "tests", "testing")
FOR_DEVELOPERS = ("dev", "develop", "development")
REQUIREMENTS = ("requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt", "{}_requirements.txt")
REQUIREMENTS_IN_FOLDERS = ("requirements/{}.txt", "{}/requirements.txt")
LINTERS = {
    "ruff": ("ruff check .", ("ruff.toml", ".ruff.toml"), "[tool.ruff"),
    "flake8": ("flake8 --extend-exclude .venv", (".flake8",), "[flake8]"),
}


def detect(root: Path) -> Commands:
    tests = find(root, "test_*.py", "*_test.py", "tests.py", "test.py")
    tests = [path for path in tests if re.search(r"def test|TestCase", text_of(path))]
    if not tests and not any((root / name).is_file() for name in MANIFESTS):
        return {}
    pyproject = toml_of(root / "pyproject.toml")
    settings = "\n".join(text_of(root / name) for name in (*PACKAGING, "tox.ini"))
    discover = None if "pytest" in settings else _unittest_arguments(root, tests)
    if discover is not None and _needs_nothing(root, pyproject, tests):
        return {"test": f"python3 -m unittest {discover}"}
    needs_pytest = bool(tests) and discover is None
    install, provided = _locked_install(root, pyproject, needs_pytest) or _pip(root, pyproject, needs_pytest)
    commands = {"install": install}
    if (root / "manage.py").is_file() and tests and "pytest" not in provided + settings:
        commands["test"] = f"{PYTHON} manage.py test -v 2"
    elif tests:
        commands["test"] = f"{PYTHON} -m " + ("pytest -rap" if needs_pytest else f"unittest {discover}")
    for name, (command, files, heading) in LINTERS.items():
        configured = heading in settings or any((root / file).is_file() for file in files)
        if configured and re.search(rf"(?<![\w-]){name}(?![\w-])", provided):
            commands.setdefault("lint", f".venv/bin/{command}")
    return commands


def _unittest_arguments(root: Path, tests: list[Path]) -> str | None:
    """How unittest finds every one of the tests, if it can."""
    if not tests or (root / "pytest.ini").is_file() or find(root, "conftest.py"):
        return None
    for path in tests:
        text = text_of(path)
        if not path.name.startswith("test") or re.search(r"pytest|^(async )?def test", text, re.MULTILINE):
            return None
    if not any("TestCase" in text_of(path) for path in tests):
        return None
    for start in (root, root / tests[0].relative_to(root).parts[0]):
        if all(_is_importable(path, start) for path in tests):
            return "discover -v" + ("" if start == root else f" -s {shlex.quote(start.name)}")
    return None


def _is_importable(path: Path, start: Path) -> bool:
    if not path.is_relative_to(start):
        return False
    return all((start / folder / "__init__.py").is_file() for folder in path.relative_to(start).parents[:-1])


def _needs_nothing(root: Path, pyproject: dict[str, Any], tests: list[Path]) -> bool:
    """It declares no dependency, and its tests import only the standard library and what lies at hand."""
    declared = table(pyproject, "project").get("dependencies") or table(pyproject, "tool", "poetry")
    setup = text_of(root / "setup.py") + text_of(root / "setup.cfg")
    if declared or re.search("install_requires|ext_modules", setup) or any(root.glob("*requirements*")):
        return False
    if not any((root / name).is_file() for name in PACKAGING):
        return True
    local = {path.stem for folder in {root, *(test.parent for test in tests)} for path in folder.iterdir()}
    imports = re.findall(r"^(?:from|import) (\w+)", "\n".join(map(text_of, tests)), re.MULTILINE)
    return set(imports) <= local | sys.stdlib_module_names


def _wanted(names: Any) -> list[str]:
    """Of a project's extras or groups, those for its tests, or else those for its developers."""
    return [name for name in FOR_TESTS if name in names] or [name for name in FOR_DEVELOPERS if name in names]


def _locked_install(root: Path, pyproject: dict[str, Any], needs_pytest: bool) -> tuple[str, str] | None:
    """The install command, and the text of the requirements that it meets."""
    extras, groups = table(pyproject, "project", "optional-dependencies"), _groups(pyproject)
    chosen_extras, chosen_groups = _wanted(extras), _wanted(groups)
    provided = str([*map(extras.get, chosen_extras), *map(groups.get, [*chosen_groups, "dev"])])
    if (root / "uv.lock").is_file():
        flags = [f"--extra {name}" for name in chosen_extras] + [f"--group {name}" for name in chosen_groups]
        if table(pyproject, "tool", "uv", "workspace"):
            flags.append("--all-packages")
        install, add = " ".join(["uv sync --frozen", *flags]), "uv pip install pytest"
    elif (root / "poetry.lock").is_file() or table(pyproject, "tool", "poetry", "dependencies"):
        flags = [f"--extras {name}" for name in chosen_extras] + [f"--with {name}" for name in chosen_groups]
        install = " ".join(["python3 -m venv .venv && VIRTUAL_ENV=$PWD/.venv poetry install -n", *flags])
        add = f"{PYTHON} -m pip install pytest"
    elif (root / "pdm.lock").is_file():
        install = "python3 -m venv .venv && PDM_PYTHON=$PWD/.venv/bin/python pdm sync"
        add = f"{PYTHON} -m pip install pytest"
    else:
        return None
    return (f"{install} && {add}" if needs_pytest and "pytest" not in provided else install), provided


def _groups(pyproject: dict[str, Any]) -> dict[str, Any]:
    tool = table(pyproject, "tool")
    older = table(tool, "uv").get("dev-dependencies") or table(tool, "poetry", "dev-dependencies")
    groups = table(tool, "poetry", "group") | table(tool, "pdm", "dev-dependencies")
    return ({"dev": older} if older else {}) | groups | table(pyproject, "dependency-groups")


def _pip(root: Path, pyproject: dict[str, Any], needs_pytest: bool) -> tuple[str, str]:
    setup = text_of(root / "setup.py") + text_of(root / "setup.cfg")
    in_setup = re.findall(r"""(\w+)(?:["']:| *=)""", setup.partition("extras_require")[2])
    extras = dict.fromkeys(in_setup) | table(pyproject, "project", "optional-dependencies")
    groups = table(pyproject, "dependency-groups")
    lists = {
        name: file
        for name in (*FOR_TESTS, *FOR_DEVELOPERS)
        for form in (*REQUIREMENTS, *REQUIREMENTS_IN_FOLDERS)
        if (root / (file := form.format(name))).is_file()
    }
    wanted = _wanted(extras | groups | lists)
    files = ["requirements.txt"] if (root / "requirements.txt").is_file() else []
    files += [lists[name] for name in wanted if name in lists]
    arguments = [word for file in files for word in ("-r", file)]
    arguments += [word for name in wanted if name in groups for word in ("--group", name)]
    if {"project", "build-system"} & pyproject.keys() or (root / "setup.py").is_file():
        chosen = ",".join(name for name in wanted if name in extras)
        arguments += ["-e", f".[{chosen}]" if chosen else "."]
    provided = str([source.get(name) for source in (extras, groups) for name in wanted])
    provided += "\n".join(text_of(root / file) for file in files)
    steps = ["python3 -m venv .venv"]
    if "--group" in arguments:
        steps.append(f"{PYTHON} -m pip install 'pip>=25.1'")
    if needs_pytest:
        arguments.append("pytest")
    if arguments:
        steps.append(f"{PYTHON} -m pip install {shlex.join(arguments)}")
    return " && ".join(steps), provided
