"""Where this installation came from, and the tool that made it. No registry is ever asked for Towpath."""

import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec

from towpath.git.program import VARIABLES, without_repository
from towpath.model.errors import Refused
from towpath.process.brief import briefly
from towpath.upkeep.upgrade.locks import HOME, LIBRARY

INSTALL_SECONDS = 900
EXTRAS = {"acp": "acp", "notify": "apprise"}
"""Each with a module that shows it to be installed."""
IS_CHECKOUT = LIBRARY.name == "src" and (HOME / "pyproject.toml").exists()


class Origin(msgspec.Struct):
    """The `direct_url.json` that installers write."""

    url: str = ""
    vcs_info: dict[str, Any] = {}

    @property
    def folder(self) -> Path | None:
        url = urlsplit(self.url)
        return Path(unquote(url.path)).resolve() if url.scheme == "file" and not self.vcs_info else None


@dataclass(frozen=True)
class Installer:
    tool: str
    origin: Origin
    locks: Sequence[int]

    @classmethod
    def find(cls, locks: Sequence[int]) -> "Installer | None":
        """Of the code that is running, and not of another copy on the path."""
        for found in distributions(name="towpath", path=sys.path if IS_CHECKOUT else [str(LIBRARY)]):
            origin = msgspec.json.decode(found.read_text("direct_url.json") or "{}", type=Origin)
            if origin.folder == HOME or not IS_CHECKOUT:
                return cls(_tool(found), origin, locks)
        return None

    def install(self, url: str | None = None) -> None:
        """From where it came, or from another revision there."""
        argv, variables = self._command(url)
        done = briefly(
            argv, INSTALL_SECONDS, without_repository(os.environ) | VARIABLES | variables, self.locks
        )
        if done.status:
            command = shlex.join([*(f"{name}={value}" for name, value in variables.items()), *argv])
            message = f"{self.tool} could not install the new version: {done.output.strip()[-1500:]}"
            raise Refused("upgrade_failed", message, fix=f"env {command}")

    def _command(self, url: str | None) -> tuple[list[str], dict[str, str]]:
        extras = ",".join(name for name, module in EXTRAS.items() if find_spec(module))
        extras, prefix = f"[{extras}]" if extras else "", Path(sys.prefix)
        what = [*["--editable"] * IS_CHECKOUT, f"{self.origin.folder}{extras}"]
        if vcs := self.origin.vcs_info:
            same = f"git+{self.origin.url}" + (
                f"@{vcs['requested_revision']}" if "requested_revision" in vcs else ""
            )
            what = [f"towpath{extras} @ {url or same}"]
        anew = ["--reinstall-package", "towpath"]
        match self.tool:
            case "pipx":
                suffix = f"--suffix={prefix.name.removeprefix('towpath')}"
                return ["pipx", "install", "--force", suffix, *what], {"PIPX_HOME": str(prefix.parents[1])}
            case "uv tool":
                action = (
                    ["install", *what] if url else ["upgrade", "towpath"]
                )  # uv's receipt holds the source.
                return ["uv", "tool", *action, *anew], {"UV_TOOL_DIR": str(prefix.parent)}
            case "uv":
                return ["uv", "pip", "install", "--python", sys.executable, *anew, *what], {}
        return [sys.executable, "-Pm", "pip", "install", "--no-input", *what], {}


def _tool(found: Distribution) -> str:
    prefix = Path(sys.prefix)
    if prefix.name.startswith("towpath") and (prefix / "pipx_metadata.json").exists():
        return "pipx"
    if prefix.name == "towpath" and (prefix / "uv-receipt.toml").exists():
        return "uv tool"
    return "uv" if (found.read_text("INSTALLER") or "").strip() == "uv" else "pip"
