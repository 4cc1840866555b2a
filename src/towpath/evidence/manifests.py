"""Split a manifest by key: dependencies are the task's to change, scripts and runner settings are not."""

import configparser
import io
import json
import tomllib
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

Table = dict[str, Any]
UNPARSABLE = (ValueError, RecursionError, configparser.Error)


class Format(NamedTuple):
    load: Callable[[str], Any]
    dump: Callable[[Table], str]
    judge: str
    """Paths of keys, divided by `/`; each part is a glob."""
    dependencies: str


def _dump_toml(table: Table) -> str:
    import tomlkit

    return tomlkit.dumps(table)


class _Ini(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def _load_ini(text: str) -> Table:
    parser = _Ini()
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def _dump_ini(table: Table) -> str:
    parser, text = _Ini(), io.StringIO()
    parser.read_dict(table)
    parser.write(text)
    return text.getvalue()


FORMATS = {
    "package.json": Format(
        json.loads,
        lambda table: json.dumps(table, indent=2) + "\n",
        judge="""scripts config wireit jest vitest mocha ava tap c8 nyc babel
            eslintConfig eslintIgnore prettier standard xo""",
        dependencies="dependencies *Dependencies peerDependenciesMeta overrides resolutions pnpm",
    ),
    "pyproject.toml": Format(
        tomllib.loads,
        _dump_toml,
        judge="""tool/pytest* tool/coverage tool/tox tool/ruff tool/flake8 tool/pylint tool/mypy tool/*pyright
            tool/ty tool/black tool/isort tool/importlinter tool/poe tool/taskipy tool/pdm/scripts
            tool/hatch/envs/*/scripts tool/poetry/plugins/pytest11 project/entry-points/pytest11
            project/scripts/pytest""",
        dependencies="""project/*dependencies dependency-groups build-system/requires tool/uv
            tool/poetry/*dependencies tool/poetry/group tool/poetry/extras tool/pdm/dev-dependencies""",
    ),
    "setup.cfg": Format(
        _load_ini,
        _dump_ini,
        judge="""tool:pytest pytest aliases coverage:* tox:* testenv* flake8 pycodestyle pylint* isort mypy*
            options.entry_points/pytest11""",
        dependencies="options/*_requires options/tests_require options.extras_require",
    ),
    "Cargo.toml": Format(
        tomllib.loads,
        _dump_toml,
        judge="""test lints lib/test lib/doctest lib/harness package/autotests profile/test profile/dev
            workspace/lints workspace/default-members""",
        dependencies="*dependencies target workspace/dependencies patch features",
    ),
}


def with_base_judge(path: str, base: bytes | None, new: bytes | None) -> bytes | None:
    """The task's manifest under the base's scripts and settings. If it cannot be split, the base's holds."""
    name = path.rpartition("/")[2]
    if name == "setup.py" and (new or b"").count(b"pytest11") > (base or b"").count(b"pytest11"):
        return base
    if name not in FORMATS:
        return new
    form = FORMATS[name]
    base_table, new_table = ({} if base is None else _parsed(form, base)), _parsed(form, new)
    if base_table is None:
        return new
    if new_table is None:
        return base
    return _grafted(form, form.judge, base_table, onto=new_table) or new


def with_new_dependencies(path: str, base: bytes | None, new: bytes | None) -> bytes | None:
    """The base's manifest with the task's dependencies. One that is not split by key follows the task."""
    form = FORMATS.get(path.rpartition("/")[2])
    if form is None or (base_table := _parsed(form, base)) is None:
        return base if new is None else new
    if (new_table := _parsed(form, new)) is None:
        return base
    return _grafted(form, form.dependencies, new_table, onto=base_table) or base


def _parsed(form: Format, content: bytes | None) -> Table | None:
    try:
        table = None if content is None else form.load(content.decode("utf-8-sig"))
    except UNPARSABLE:
        return None
    return table if isinstance(table, dict) else None


def _grafted(form: Format, keys: str, source: Table, onto: Table) -> bytes | None:
    """`onto` with those keys as `source` has them; None if they already are."""
    result = onto
    for key in keys.split():
        result = _graft(key.split("/"), source, result)
    return None if result == onto else (form.dump(result) or "\n").encode()


def _graft(key: list[str], source: Table, onto: Table) -> Table:
    result = dict(onto)
    for name in (name for name in onto | source if fnmatchcase(name, key[0])):
        if len(key) > 1:
            if (inner := _graft(key[1:], _table(source, name), _table(onto, name))) != _table(onto, name):
                result[name] = inner
        elif name in source:
            result[name] = source[name]
        else:
            del result[name]
    return result


def _table(table: Table, name: str) -> Table:
    return value if isinstance(value := table.get(name), dict) else {}
