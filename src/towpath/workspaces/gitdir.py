"""The .git that a job sees: it borrows the owner's objects and shares nothing else. We never read it back."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from towpath.git import Repository
from towpath.workspaces.names import ALWAYS_INSTALLED, DROPPINGS

CARRIED = re.compile(r"core\.(autocrlf|eol|ignorecase|precomposeunicode)|filter\..+\.(clean|smudge|process)")
"""The owner's settings that decide whether a file looks changed."""


def write_git_directory(repo: Repository, top: Path, commit: str, branch: str, index: Path) -> None:
    files = {
        **_shared_files(repo),
        "HEAD": os.fsencode(f"ref: refs/heads/{branch}\n"),
        f"refs/heads/{branch}": f"{commit}\n".encode(),
    }
    if shallow := _content(repo.common_dir / "shallow"):
        files["shallow"] = shallow
    for name, content in files.items():
        file = top / ".git" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    shutil.copy2(index, top / ".git/index")


def exclude(top: Path, paths: Iterable[str]) -> None:
    """Keep what we put in a workspace out of the job's `git status`, `git add` and `git clean`."""
    patterns = ["/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?") for path in paths]
    with (top / ".git/info/exclude").open("ab") as file:
        file.write(os.fsencode("".join(f"{pattern}\n" for pattern in patterns)))


@lru_cache(maxsize=64)
def _shared_files(repo: Repository) -> dict[str, bytes]:
    never_work = "\n".join([*DROPPINGS.patterns, *ALWAYS_INSTALLED.patterns, ""]).encode()
    tags = "".join(f"{target} {name}\n" for name, target in repo.refs("refs/tags/").items())
    return {
        "config": os.fsencode("".join(_stanza(name, value) for name, value in _settings(repo))),
        "info/attributes": _owners_rules(repo, "core.attributesfile", "attributes", "info/attributes"),
        "info/exclude": _owners_rules(repo, "core.excludesfile", "ignore", "info/exclude") + never_work,
        "objects/info/alternates": os.fsencode(_quoted(str(repo.common_dir / "objects")) + "\n"),
        "packed-refs": os.fsencode(tags),
    }


def _settings(repo: Repository) -> Iterator[tuple[str, str]]:
    yield "core.bare", "false"
    yield "gc.auto", "0"
    yield "maintenance.auto", "false"
    yield "core.repositoryformatversion", "0" if repo.object_format == "sha1" else "1"
    if repo.object_format != "sha1":
        yield "extensions.objectformat", repo.object_format
    yield from ((name, value) for name, value in repo.config.items() if CARRIED.fullmatch(name))
    for remote in repo.promisors:
        url = repo.config.get(f"remote.{remote}.url", "")
        yield f"remote.{remote}.promisor", "true"
        yield f"remote.{remote}.url", re.sub(r"^(https?://)[^/]*@", r"\1", url)
        yield f"remote.{remote}.pushurl", os.devnull


def _stanza(name: str, value: str) -> str:
    section, *middle, key = name.split(".")
    heading = f"{section} {_quoted('.'.join(middle))}" if middle else section
    return f"[{heading}]\n\t{key} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _owners_rules(repo: Repository, setting: str, default: str, local: str) -> bytes:
    """Their own rules and then this repository's, since a job has another HOME."""
    personal = repo.config.get(setting, f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git/{default}")
    files = (repo.root / Path(personal).expanduser(), repo.common_dir / local)
    return b"".join(_content(file) + b"\n" for file in files)


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
