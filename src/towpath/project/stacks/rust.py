"""Cargo packages and workspaces."""

import re
import shlex
from pathlib import Path

from towpath.project.stacks import Commands, by_package, find, members, table, text_of, toml_of

MANIFESTS = ("Cargo.toml",)
TEST = re.compile(r"#\[(\w+::)*\w*test\b|^\s*//[/!] *```", re.MULTILINE)


def detect(root: Path) -> Commands:
    if not (root / "Cargo.toml").is_file():
        return {}
    manifest = toml_of(root / "Cargo.toml")
    everything = " --workspace" if "workspace" in manifest else ""
    commands = {"install": "cargo fetch"}
    if not any(TEST.search(text_of(path)) for path in find(root, "*.rs")):
        commands["build"] = f"cargo build{everything}"
    else:
        commands["test"] = f"cargo test --no-fail-fast{everything}"
        flags = {
            path.parent: f"-p {shlex.quote(str(name))}"
            for path in members(root, table(manifest, "workspace").get("members"), "Cargo.toml")
            if (name := table(toml_of(path), "package").get("name"))
        }
        if len(flags) > 1:
            commands["test_scoped"] = by_package(root, flags, "cargo test --no-fail-fast", commands["test"])
    lints = table(manifest, "lints", "clippy") or table(manifest, "workspace", "lints", "clippy")
    if lints or (root / "clippy.toml").is_file() or (root / ".clippy.toml").is_file():
        commands["lint"] = f"cargo clippy{everything}"
    return commands
