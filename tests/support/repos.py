"""Real repositories, made with none of this machine's git configuration."""

import os
import subprocess
from pathlib import Path

ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
AUTHOR = ("-c", "user.name=Owner", "-c", "user.email=owner@example.invalid")


def git(path, *args):
    """Run git as the repository's owner, and return its output without the last newline."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | ISOLATED
    argv = ["git", *AUTHOR, "-c", "protocol.file.allow=always", *map(str, args)]
    done = subprocess.run(argv, cwd=path, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, f"{argv}: {os.fsdecode(done.stderr)}"
    return os.fsdecode(done.stdout).removesuffix("\n")


def write(path, files):
    """Write text or bytes under `path`. None deletes a file, and one that starts with #! is executable."""
    for name, content in files.items():
        file = Path(path, name)
        if content is None:
            file.unlink()
            continue
        data = content.encode() if isinstance(content, str) else content
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        if data.startswith(b"#!"):
            file.chmod(0o755)


def commit(path, files, message="Change files"):
    write(path, files)
    git(path, "add", "-A")
    git(path, "commit", "-q", "--allow-empty", "-m", message)
    return git(path, "rev-parse", "HEAD")


def make_repo(path, files, branch="main", object_format="sha1"):
    """A repository with one commit, or none if there are no files. It has no user.name."""
    path = Path(path)
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "-q", "-b", branch, f"--object-format={object_format}")
    if files:
        commit(path, files, "Start the project")
    return path


def isolate(monkeypatch, home):
    """Keep this machine's git configuration from code that runs in the test's own process."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    for name, value in (ISOLATED | {"XDG_CONFIG_HOME": str(home)}).items():
        monkeypatch.setenv(name, value)
