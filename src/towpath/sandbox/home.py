"""The private HOME: the owner's tool settings, without their credentials or anything a job left."""

import os
import subprocess
import uuid
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from towpath.sandbox.cell import Cell
from towpath.sandbox.owner import Owner, words

COPIED = (
    *words("""
        .npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .pip/pip.conf .config/pip/pip.conf
        .config/uv/uv.toml .config/go/env .cargo/config .cargo/config.toml .cargo/credentials.toml
        .m2/settings.xml .tool-versions .asdfrc .config/mise/config.toml
    """),
    "Library/Application Support/pip/pip.conf",
    "Library/Application Support/go/env",
)
LINKED = (".local/lib", "Library/Python", ".local/state/mise/trusted-configs")
CACHED = {
    ".cargo/registry": "cargo-registry",
    ".cargo/git": "cargo-git",
    ".local/share/pnpm": "pnpm",
    ".m2/repository": "maven",
}
"""Downloads that live beside a tool's settings. Only the downloads may outlast the job."""

GIT_SETTINGS = (
    r"^(safe\.directory|filter\.lfs\.[a-z]+|user\.(name|email)|init\.defaultbranch|http\.(sslcainfo|proxy))$"
)


class Homes:
    def __init__(self, owner: Owner, writable: Iterable[Path]) -> None:
        self._owner = owner
        self._shared = [
            path for path in sorted(writable) if path != owner.home and path.is_relative_to(owner.home)
        ]

    def furnish(self, cell: Cell) -> None:
        empty(cell.home)
        empty(cell.temp)
        cell.caches.mkdir(parents=True, exist_ok=True)
        (cell.home / ".gitconfig").write_bytes(self._git_config)
        for name, source in self._settings.items():
            # Cargo reads the config above a workspace by itself, and would add its lists up twice.
            if not (name.startswith(".cargo/config") and source.parent in _cargo_homes(cell)):
                with suppress(FileNotFoundError):
                    _place(cell.home / name).write_bytes(source.read_bytes())
        links = {path.relative_to(self._owner.home): path for path in self._shared}
        for name, source in self._libraries.items():
            links.setdefault(Path(name), source)
        for name, cache in CACHED.items():
            with suppress(FileExistsError):
                (cell.caches / cache).mkdir()
            links.setdefault(Path(name), cell.caches / cache)
        for link, target in links.items():
            if links.keys().isdisjoint(link.parents):  # never write through another link
                _discard(cell.home / link)
                _place(cell.home / link).symlink_to(target)

    @cached_property
    def _settings(self) -> dict[str, Path]:
        return self._present(COPIED)

    @cached_property
    def _libraries(self) -> dict[str, Path]:
        return self._present(LINKED)

    def _present(self, names: Iterable[str]) -> dict[str, Path]:
        return {name: path for name in names if os.access(path := self._owner.path(name), os.R_OK)}

    @cached_property
    def _git_config(self) -> bytes:
        listing = subprocess.run(
            ["git", "config", "--global", "--includes", "--null", "--get-regexp", GIT_SETTINGS],
            env={**self._owner.environ, "PATH": os.environ.get("PATH", os.defpath)},
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
        ).stdout
        config = b""
        for entry in filter(None, listing.split(b"\0")):
            key, has_value, value = entry.partition(b"\n")
            section, _, name = key.rpartition(b".")
            quoted = value.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
            config += b'[%s]\n\t%s = "%s"\n' % (section, name, quoted if has_value else b"true")
        return config


def _cargo_homes(cell: Cell) -> list[Path]:
    return [parent / ".cargo" for parent in cell.workspace.parents]


def _place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _discard(path: Path) -> None:
    with suppress(FileNotFoundError):
        if path.is_dir() and not path.is_symlink():
            empty(path)
            path.rmdir()
        else:
            path.unlink()


def empty(root: Path) -> None:
    """Leave an empty private directory, following no link.

    Subdirectories are moved to the top before they are emptied, so that no depth is too great.
    """
    if root.is_symlink() or not root.is_dir():
        root.unlink(missing_ok=True)
        root.mkdir(parents=True)
    root.chmod(0o700)
    pending = [root]
    while pending:
        directory = pending.pop()
        for entry in list(os.scandir(directory)):
            path = Path(entry)
            if entry.is_dir(follow_symlinks=False):
                path.chmod(0o700)
                pending.append(path if directory is root else path.rename(root / uuid.uuid4().hex))
            else:
                path.unlink()
        if directory is not root:
            directory.rmdir()
