"""What other packages add through entry points. Only what the config names is ever loaded."""

from typing import Any, Literal

from towpath.model.errors import Refused


def load_plugin(group: Literal["agents", "guards"], name: str) -> Any:
    from importlib.metadata import entry_points

    found = entry_points(group=f"towpath.{group}")
    fix = "Install its package beside Towpath, as with `pipx inject towpath PACKAGE`, or mend towpath.toml."
    if name not in found.names:
        there = ", ".join(sorted(found.names)) or "none"
        message = f"No package adds {name!r} to towpath.{group}. Installed there: {there}."
        raise Refused("plugin_unusable", message, fix=fix)
    try:
        return found[name].load()
    except Exception as error:
        raise Refused("plugin_unusable", f"The plugin {name} does not load: {error!r}", fix=fix) from error
