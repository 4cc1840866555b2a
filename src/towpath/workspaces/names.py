"""What the files that tools leave in a project are, going by their names."""

import fnmatch
import os
import re
from pathlib import Path

from towpath.workspaces.listing import Listing


class Names:
    """Shell patterns for the last part of a path."""

    def __init__(self, patterns: str) -> None:
        self.patterns = patterns.split()
        self._match = re.compile("|".join(map(fnmatch.translate, self.patterns))).match

    def __contains__(self, path: str) -> bool:
        return self._match(path.rpartition("/")[2]) is not None


DROPPINGS = Names("""
    __pycache__ *.pyc .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .coverage
    .nyc_output .eslintcache .DS_Store
""")
"""Never work, and never worth keeping."""

ALWAYS_INSTALLED = Names("node_modules .venv *.egg-info .eggs __pypackages__ .pnpm-store")
"""Never work, whoever made them."""

MAYBE_INSTALLED = Names("vendor bower_components .yarn .bundle Pods .pixi .husky")
"""Dependencies if install made them, and otherwise work."""

LOCK_FILES = Names(
    "*.lock *.lockb *-lock.json *-lock.yaml npm-shrinkwrap.json pylock*.toml go.sum go.work.sum"
)

BYPRODUCTS = Names("_version.py version.py __version__.py .pnp.* .pdm-python *.egg-link")
"""Install writes these among the sources, but not from them."""

MANIFESTS = Names("""
    package.json pnpm-workspace.yaml .pnpmfile.cjs .npmrc .yarnrc .yarnrc.yml bunfig.toml deno.json
    .nvmrc .node-version *.prisma *.patch
    pyproject.toml setup.py setup.cfg Pipfile uv.toml poetry.toml pixi.toml environment.y*ml
    *requirements*.txt *requirements*.in *constraints*.txt .python-version
    Cargo.toml rust-toolchain rust-toolchain.toml go.mod go.work Gemfile *.gemspec composer.json
    Podfile .tool-versions mise.toml
""")

SOURCES = Names("*.py *.js *.cjs *.mjs *.ts *.rb *.php *.go")


def is_environment(path: str, top: Path) -> bool:
    return path in ALWAYS_INSTALLED or _holds(top / path, "pyvenv.cfg")


def is_dependency(path: str, top: Path) -> bool:
    """Whether something that install made is, or lies in, a dependency folder."""
    return is_environment(path, top) or any(
        part in MAYBE_INSTALLED or part in ALWAYS_INSTALLED for part in path.split("/")
    )


def is_compiler_cache(path: str, top: Path, listing: Listing) -> bool:
    """Cargo knows what each of its outputs was made from, so its folder cannot go stale."""
    return (
        path.rpartition("/")[2] == "target"
        and f"{path.removesuffix('target')}Cargo.toml" in listing.files
        and (_holds(top / path, "CACHEDIR.TAG") or _holds(top / path, ".rustc_info.json"))
    )


def _holds(folder: Path, name: str) -> bool:
    return not folder.is_symlink() and os.path.lexists(folder / name)
