"""Find editable installs, through which a check would import the owner's checkout and not its workspace."""

import ast
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from towpath.model.config import Command, shell_text
from towpath.project.stacks import text_of
from towpath.project.stacks.python import PACKAGING

PYTHON = re.compile(r"(python|pypy)[\d.]*")
PRINT_SITES = "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')"


def editable_paths(root: Path, commands: Mapping[str, Command], environ: Mapping[str, str]) -> list[str]:
    """Import roots, relative to the repository, that the commands' Python takes from `root`."""
    if not any((root / name).is_file() for name in PACKAGING):
        return []
    root = root.resolve()
    found = (
        path.resolve()
        for site in _sites(_pythons(commands.values(), environ), root, environ)
        for path in _import_roots(site)
    )
    return sorted({path.relative_to(root).as_posix() for path in found if _is_source(path, root)})


def _is_source(path: Path, root: Path) -> bool:
    return path.is_relative_to(root) and path.is_dir() and "site-packages" not in path.relative_to(root).parts


def _pythons(commands: Iterable[Command], environ: Mapping[str, str]) -> Iterator[Path]:
    words = [word for command in commands for word in _words(command)]
    for word in dict.fromkeys([*words, "python3", "python"]):
        if "/" in word and not word.startswith("/"):
            continue
        if program := shutil.which(word, path=environ.get("PATH", "")):
            named = [program] if PYTHON.fullmatch(Path(program).name) else _shebang(Path(program))
            yield from (Path(each) for each in named if PYTHON.fullmatch(Path(each).name))


def _words(command: Command) -> list[str]:
    quoted_or_bare = r"""'([^']*)'|"([^"]*)"|([^\s;&|()'"]+)"""
    return ["".join(groups) for groups in re.findall(quoted_or_bare, shell_text(command))]


def _shebang(program: Path) -> list[str]:
    """The interpreter of a script. For a long path, pip writes it on the second line."""
    try:
        with program.open(errors="replace") as file:
            head = file.read(1024)
    except OSError:
        return []
    match = re.match(r"""#!/bin/sh\n'''exec' ["']?(/.*?)["']? "\$0"|#! ?(/\S+)""", head)
    return [match[1] or match[2]] if match else []


def _sites(pythons: Iterable[Path], root: Path, environ: Mapping[str, str]) -> Iterator[Path]:
    """A venv's layout is known. Of other interpreters, the first is asked."""
    asked = False
    for python in dict.fromkeys(pythons):
        prefix = python.parent.parent
        if (prefix / "pyvenv.cfg").is_file():
            yield from prefix.glob("lib/*/site-packages")
        elif not asked:
            asked = True
            try:
                answer = subprocess.run(
                    [python, "-I", "-S", "-c", PRINT_SITES],
                    cwd=root,
                    env=environ,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    text=True,
                    timeout=10,
                )
            except (OSError, subprocess.TimeoutExpired):
                continue
            yield from map(Path, answer.stdout.splitlines())


def _import_roots(site: Path) -> Iterator[Path]:
    for file in (*site.glob("*.pth"), *site.glob("*.egg-link")):
        lines = text_of(file).splitlines()[: 1 if file.suffix == ".egg-link" else None]
        yield from (site / line.rstrip() for line in lines if line.startswith(("/", ".")))
    for finder in site.glob("__editable__*_finder.py"):
        if mapping := re.search(r"^MAPPING\b[^=]*= *(\{.*\})$", text_of(finder), re.MULTILINE):
            for name, location in ast.literal_eval(mapping[1]).items():
                yield from Path(location).parents[name.count(".") :][:1]
