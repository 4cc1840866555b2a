import os
import subprocess
import sys
import venv

import pytest

from towpath.project.editable import editable_paths


@pytest.fixture
def root(project):
    return project({"repo/pyproject.toml": "", "repo/src/calc/__init__.py": ""}) / "repo"


@pytest.fixture
def site(root):
    venv.create(root / ".venv", symlinks=True)
    return next(root.glob(".venv/lib/*/site-packages"))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("calc.pth", "{root}/src\n/elsewhere\nimport os\n", ["src"]),
        ("calc.egg-link", "{root}\n.", ["."]),
        ("__editable___calc_finder.py", "MAPPING: dict[str, str] = {{'calc': '{root}/src/calc'}}", ["src"]),
        ("other.pth", "{root}/.venv/lib/../../..\n./\n", []),
    ],
)
def test_each_kind_of_editable_install_is_seen(root, site, name, text, expected):
    (site / name).write_text(text.format(root=root))
    assert editable_paths(root, {"test": "pytest"}, {"PATH": f"{root}/.venv/bin"}) == expected


def test_a_python_is_found_by_its_path_or_a_shebang(root, site):
    (site / "calc.pth").write_text(f"{root}/src")
    script = root.parent / "runner"
    script.write_text(f"#!{root}/.venv/bin/python\n")
    script.chmod(0o755)
    assert editable_paths(root, {"test": (f"{root}/.venv/bin/python", "-m", "unittest")}, {}) == ["src"]
    assert editable_paths(root, {"test": "cd . && runner -q"}, {"PATH": str(root.parent)}) == ["src"]
    assert editable_paths(root, {"test": ".venv/bin/python -m unittest"}, {}) == []


def test_a_python_outside_any_venv_is_asked(root):
    python = os.path.realpath(sys.executable)
    environ = {"PYTHONUSERBASE": str(root.parent / "user")}
    ask = [python, "-c", "import site; print(site.getusersitepackages(), end='')"]
    site = root / subprocess.check_output(ask, env=environ, text=True)
    site.mkdir(parents=True)
    (site / "calc.pth").write_text(str(root))
    assert editable_paths(root, {"test": (python,)}, environ) == ["."]
