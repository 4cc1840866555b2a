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
EXTRAS = {"acp": "acp", "notify": "apprise", "temporal": "temporalio", "web": "starlette"}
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
        for argv in self._commands(url):
            done = briefly(argv, INSTALL_SECONDS, without_repository(os.environ) | VARIABLES, self.locks)
            if done.status:
                message = f"{self.tool} could not install the new version: {done.output.strip()[-1500:]}"
                raise Refused("upgrade_failed", message, fix=shlex.join(argv))

    def _commands(self, url: str | None) -> list[list[str]]:
        what, prefix = self._requirement(url), Path(sys.prefix)
        anew = ["--reinstall-package", "towpath"]
        match self.tool:
            case "pipx":
                suffix = f"--suffix={prefix.name.removeprefix('towpath')}"
                return [
                    ["env", f"PIPX_HOME={prefix.parents[1]}", "pipx", "install", "--force", suffix, *what]
                ]
            case "uv tool":
                action = ["install", *what] if url else ["upgrade", "towpath"]  # Its receipt has the source.
                return [["env", f"UV_TOOL_DIR={prefix.parent}", "uv", "tool", *action, *anew]]
            case "uv":
                return [["uv", "pip", "install", "--python", sys.executable, *anew, *what]]
        pip = [sys.executable, "-Pm", "pip", "install", "--no-input", *what]
        # From a URL, pip takes a new commit with the same version number for installed.
        return [pip, [*pip, "--force-reinstall", "--no-deps"]] if self.origin.vcs_info else [pip]

    def _requirement(self, url: str | None) -> list[str]:
        names = ",".join(name for name, module in EXTRAS.items() if find_spec(module))
        extras, vcs = f"[{names}]" if names else "", self.origin.vcs_info
        if not vcs:
            return [*["--editable"] * IS_CHECKOUT, f"{self.origin.folder}{extras}"]
        revision = f"@{vcs['requested_revision']}" if "requested_revision" in vcs else ""
        url = url or f"git+{self.origin.url}{revision}"
        return [url if url.startswith("git+file:") else f"towpath{extras} @ {url}"]  # pip wants a host there.


def _tool(found: Distribution) -> str:
    prefix = Path(sys.prefix)
    if prefix.name.startswith("towpath") and (prefix / "pipx_metadata.json").exists():
        return "pipx"
    if prefix.name == "towpath" and (prefix / "uv-receipt.toml").exists():
        return "uv tool"
    return "uv" if (found.read_text("INSTALLER") or "").strip() == "uv" else "pip"
