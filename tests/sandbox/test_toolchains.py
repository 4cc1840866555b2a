"""Real package managers, each with a private registry on loopback that only the owner's settings name."""

import hashlib
import io
import json
import os
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from support.long import only_long


@pytest.fixture
def registry():
    pages = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            page = pages.get(self.path, b"")
            self.wfile.write(page if isinstance(page, bytes) else json.dumps(page).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", pages
        server.shutdown()


@pytest.fixture
def owner(machine):
    """With the toolchains of whoever runs the tests, at their usual places in the made-up HOME."""
    for variable, name in (("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv"), ("NVM_DIR", ".nvm")):
        (machine.home / name).symlink_to(os.environ.get(variable, Path.home() / name))
    return machine


def tarball(folder, files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{folder}/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def test_cargo(owner, registry):
    url, pages = registry
    manifest = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    crate = tarball(
        "word-1.0.0", {"Cargo.toml": manifest.format("word"), "src/lib.rs": "pub const N: u8 = 42;"}
    )
    entry = {"name": "word", "vers": "1.0.0", "deps": [], "features": {}}
    pages["/config.json"] = {"dl": f"{url}/files"}
    pages["/wo/rd/word"] = entry | {"cksum": hashlib.sha256(crate).hexdigest()}
    pages["/files/word/1.0.0/download"] = crate
    owner.environ["CARGO_HOME"] = str(owner.home / "cargo")
    owner.put("cargo/config.toml", f'registries.own.index = "sparse+{url}/"\nbuild.target-dir = "/shared"')
    needs = '[dependencies]\nword = { version = "1", registry = "own" }'
    owner.put(owner.cell.workspace / "Cargo.toml", manifest.format("app") + needs)
    owner.put(owner.cell.workspace / "src/main.rs", 'fn main() { print!("{}", word::N) }')
    assert owner.output("cargo run") == "42"
    assert owner.output("cargo run --offline") == "42"
    assert list(owner.cell.caches.rglob("word-1.0.0.crate"))


def test_npm(owner, registry):
    url, pages = registry
    package = {"name": "word", "version": "1.0.0"}
    pages["/word.tgz"] = tarball(
        "package", {"package.json": json.dumps(package), "index.js": "exports.n = 42"}
    )
    release = package | {"dist": {"tarball": f"{url}/word.tgz"}}
    pages["/word"] = {"name": "word", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}
    owner.put(".npmrc", f"registry={url}\naudit=false\nupdate-notifier=false")
    owner.put(owner.cell.workspace / "package.json", "{}")
    assert owner.output("npm install word >&2 && node -p 'require(\"word\").n'") == "42\n"
    assert (owner.cell.caches / "npm/_cacache").is_dir()


@only_long
def test_pip_and_the_user_site(owner, registry):
    url, pages = registry
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as wheel:
        wheel.writestr("word.py", "n = 42")
        wheel.writestr("word-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: word\nVersion: 1\n")
        wheel.writestr("word-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("word-1.dist-info/RECORD", "")
    pages["/word-1-py3-none-any.whl"] = buffer.getvalue()
    pages["/word/"] = b'<a href="/word-1-py3-none-any.whl">word</a>'
    owner.put(".config/pip/pip.conf", f"[global]\nindex-url = {url}\ndisable-pip-version-check = true")
    script = "python3 -m venv v && v/bin/pip -q install word && v/bin/python -c 'import word; print(word.n)'"
    assert owner.output(script + " && v/bin/pip cache dir") == f"42\n{owner.cell.caches}/pip\n"

    base = Path(owner.output("v/bin/python -c 'import sys; print(sys._base_executable, end=\"\")'"))
    site = Path(owner.output('"$1" -m site --user-site', base).strip()).relative_to(owner.cell.home)
    owner.put(site / "mine.py", "print('mine')")
    assert owner.output('"$1" -m mine', base) == "mine\n"


def test_git_keeps_its_harmless_settings(machine):
    machine.put("more", '[filter "lfs"]\nclean = git-lfs clean -- %f\nrequired\n')
    machine.put(
        ".gitconfig",
        '[include]\npath = more\n[safe]\ndirectory = "/a \\"b\\" #c"\n'
        "[credential]\nhelper = store\n[commit]\ngpgsign = true\n[core]\nhooksPath = /hooks\n",
    )
    assert machine.output("git config --global --list").splitlines() == [
        "filter.lfs.clean=git-lfs clean -- %f",
        "filter.lfs.required=true",
        'safe.directory=/a "b" #c',
    ]
