"""A job's environment: an allow-list of the owner's, and what points tools at the right places."""

import re
from collections.abc import Iterable
from contextlib import suppress

from towpath.sandbox.cell import Cell
from towpath.sandbox.owner import Owner

ALLOWED = re.compile(
    r"""PATH | USER | LOGNAME | SHELL | TERM | TZ | LANG | LANGUAGE | LC_\w+ | NO_COLOR | CI
    | (?i: (https? | all | no) _proxy )
    | SSL_CERT_(FILE|DIR) | NIX_SSL_CERT_FILE | (CURL|REQUESTS)_CA_BUNDLE | NODE_EXTRA_CA_CERTS
    | GIT_SSL_CA(INFO|PATH)
    | PIP_(?! TARGET | PREFIX | ROOT | USER$ | SRC | LOG | PYTHON ) \w+
    | UV_(?! PUBLISH | PROJECT | TOOL | WORKING | SYSTEM_PYTHON | ENV_FILE ) \w+
    | (?i: npm_config_ (?! (local_|global_)?prefix | cache | userconfig ) .+ )
    | YARN_(NPM_)?REGISTRY\w* | COREPACK_(?!HOME)\w+ | NODE_OPTIONS
    | GO(ROOT|PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|INSECURE|FLAGS|TOOLCHAIN|EXPERIMENT) | CGO_\w+
    | CARGO_(REGISTRIES|HTTP|NET)_\w+ | RUSTUP_\w+ | RUSTFLAGS | RUST_BACKTRACE
    | (PYENV|RBENV|NODENV)_VERSION | ASDF_(DIR|\w+_VERSION) | MISE_(\w+_VERSION|TRUSTED_CONFIG_PATHS)
    | PYTHON(USERBASE|UTF8|UNBUFFERED|DONTWRITEBYTECODE)
    | JAVA_HOME | ANDROID_HOME | DOTNET_ROOT | GEM_PATH | DEVELOPER_DIR | SDKROOT
    | CC | CXX | (C|CXX|CPP|LD)FLAGS | CPATH | (LD_)?LIBRARY_PATH | PKG_CONFIG_PATH""",
    re.VERBOSE,
)
NEVER = re.compile(
    r"""TOWPATH_\w* | GIT_(DIR | COMMON_DIR | WORK_TREE | INDEX_FILE | PREFIX | NAMESPACE | QUARANTINE_PATH
    | OBJECT_DIRECTORY | ALTERNATE_OBJECT_DIRECTORIES | SHALLOW_FILE | GRAFT_FILE | CONFIG\w*)""",
    re.VERBOSE,
)
"""Not even by name: these would aim the job at the owner's repository or run."""

TOOLCHAINS = {
    "RUSTUP_HOME": ".rustup",
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "NODENV_ROOT": ".nodenv",
    "NVM_DIR": ".nvm",
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
}
CACHES = {
    "XDG_CACHE_HOME": "xdg",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "UV_PYTHON_INSTALL_DIR": "uv-python",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "YARN_GLOBAL_FOLDER": "yarn-global",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "GOPATH": "go",
    "GOMODCACHE": "go/pkg/mod",
    "GOCACHE": "go-build",
    "GRADLE_USER_HOME": "gradle",
}


def environment(owner: Owner, cell: Cell, passed: Iterable[str]) -> dict[str, str]:
    environ = owner.environ
    return {
        **{name: value for name, value in environ.items() if ALLOWED.fullmatch(name)},
        **{name: str(cell.caches / place) for name, place in CACHES.items()},
        **_toolchains(owner, cell),
        **{name: environ[name] for name in passed if name in environ and not NEVER.fullmatch(name)},
        "HOME": str(cell.home),
        "TMPDIR": str(cell.temp),
        "GIT_TERMINAL_PROMPT": "0",
    }


def _toolchains(owner: Owner, cell: Cell) -> dict[str, str]:
    found = {}
    for name, usual in TOOLCHAINS.items():
        if place := owner.environ.get(name):
            found[name] = place
        elif owner.path(usual).is_dir():
            found[name] = str(owner.path(usual))
    with suppress(OSError):
        if b"target-dir" in owner.path(".cargo/config.toml").read_bytes():  # one shared by all projects
            found["CARGO_BUILD_TARGET_DIR"] = str(cell.workspace / "target")
    return found
