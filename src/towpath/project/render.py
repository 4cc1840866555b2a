"""The `towpath.toml` that `towpath init` writes."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from towpath.model.config import Config

HEADER = "# Towpath's settings. Whatever is left out has its default.\n"
NOTES = {
    "commands": "A string runs in the shell; an array is argv. All but install and services are checks.",
    "roles": "Which agent plays which role.",
    "workspace": "Ignored files that the tests need are copied in, and never committed.",
}


def render_config(config: Config, second_agent: str | None = None, offered: Sequence[str] = ()) -> str:
    """`second_agent` and `offered` become comments that work once their `#` is removed."""
    offers: dict[str, dict[str, object]] = {}
    if second_agent and "reviewer" not in config.roles:
        if second_agent not in config.agents:
            offers[f"agents.{second_agent}"] = {"kind": second_agent}
        offers["roles"] = {"reviewer": second_agent}
    if offered and config.workspace.copy is None:
        offers["workspace"] = {"copy": offered}
    tables = dict(_tables(chosen(config), ""))
    sections = [HEADER]
    for name in tables | offers:
        only_offered = name not in tables and name.startswith("agents.")
        lines = [f"# {NOTES[name]}\n"] if name in NOTES else []
        lines.append(f"# [{name}]\n" if only_offered else f"[{name}]\n")
        lines += _lines(tables.get(name, {}))
        lines += (f"# {line}" for line in _lines(offers.get(name, {})))
        sections.append("".join(lines))
    return "\n".join(sections)


def chosen(value: Any) -> Any:
    """Plain data, without the fields that are at their defaults."""
    if isinstance(value, msgspec.Struct):
        return {
            field.encode_name: chosen(getattr(value, field.name))
            for field in msgspec.structs.fields(value)
            if getattr(value, field.name) != field.default
        }
    if isinstance(value, dict):
        return {key: chosen(each) for key, each in value.items()}
    return [chosen(each) for each in value] if isinstance(value, tuple) else value


def _tables(data: dict[str, Any], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    import tomlkit

    if values := {key: value for key, value in data.items() if not isinstance(value, dict)}:
        yield name, values
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _tables(value, f"{name}.{tomlkit.key(key).as_string()}".removeprefix("."))


def _lines(values: dict[str, Any]) -> list[str]:
    import tomlkit

    return [tomlkit.dumps({key: value}) for key, value in values.items()]
