"""What a stamp is, and the proof from raw tree entries that two trees differ by nothing else."""

import re
from collections.abc import Iterator, Sequence

from towpath.git import Repository
from towpath.git.program import split
from towpath.guards.migrations import numbered
from towpath.model.errors import TowpathError
from towpath.model.shipping import Stamp
from towpath.project.globs import covers

VERSION = re.compile(
    rb"""(?i)(?:\A\s*|(?<![a-z-])version_*["']?\s*(?::\s*\w+\s*)?[:=>]\s*["']?)v?(\d+\.\d+\.\d+)(?![\w.+-])"""
)
RELEASE_HEADING = re.compile(rb"(?im)^##? +(?!\[?unreleased)[^\n]*\d")
ABSENT, PLAIN, EXECUTABLE = "000000", "100644", "100755"


def version_in(repo: Repository, settings: Stamp, treeish: str) -> str | None:
    found = VERSION.search(repo.read(treeish, settings.version[0]) or b"")
    return found[1].decode() if found else None


def bumped(version: str, part: str) -> str:
    major, minor, patch = map(int, version.split("."))
    return {"major": f"{major + 1}.0.0", "minor": f"{major}.{minor + 1}.0"}.get(
        part, f"{major}.{minor}.{patch + 1}"
    )


def stamped(
    repo: Repository, settings: Stamp, commit: str, old: str, new: str, news: Sequence[str]
) -> dict[str, bytes]:
    """The files as we would write them. A mirror that lacks the old version is left for `faults` to name."""
    files = {}
    for path in settings.version:
        text = repo.read(commit, path) or b""
        if found := next((each for each in VERSION.finditer(text) if each[1].decode() == old), None):
            files[path] = text[: found.start(1)] + new.encode() + text[found.end(1) :]
    if settings.changelog:
        text = repo.read(commit, settings.changelog) or b"# Changelog\n"
        section = "\n".join((f"## {new}", "", *(f"- {line}" for line in news), ""))
        latest = RELEASE_HEADING.search(text)
        at, section = (latest.start(), f"{section}\n") if latest else (len(text), f"\n{section}")
        ending = "\r\n" if b"\r\n" in text else "\n"
        files[settings.changelog] = text[:at] + section.replace("\n", ending).encode() + text[at:]
    return files


def faults(
    repo: Repository, settings: Stamp, checked: str, stamped: str, migrations: Sequence[str] = ()
) -> list[str]:
    """Why the difference between these is not the stamp alone. With none, receipts carry over."""
    try:
        return list(_faults(repo, settings, checked, stamped, migrations))
    except TowpathError as error:
        return [f"the difference could not be read: {error}"]


def _faults(
    repo: Repository, settings: Stamp, checked: str, stamped: str, migrations: Sequence[str]
) -> Iterator[str]:
    raw = split(
        repo.git("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", checked, stamped)
    )
    for facts, path in zip(raw[::2], raw[1::2], strict=True):
        modes = facts.removeprefix(":").split()[:2]
        if numbered([path], migrations):
            yield f"{path} is a migration"
        elif not (path in (*settings.version, settings.changelog) or covers(settings.paths, path)):
            yield f"{path} is not among the stamp's paths"
        elif modes not in ([PLAIN] * 2, [EXECUTABLE] * 2, [ABSENT, PLAIN], [PLAIN, ABSENT]):
            yield f"{path} changes its mode, or is not a plain file"
    if not (old := version_in(repo, settings, checked)):
        yield f"{settings.version[0]} held no version"
        return
    was, now = old.encode(), bumped(old, settings.bump).encode()
    for path in settings.version:
        before, after = (repo.read(tree, path) or b"" for tree in (checked, stamped))
        if VERSION.findall(after).count(now) <= VERSION.findall(before).count(now):
            yield f"{path} did not go from {old} to {now.decode()}"
        elif after.replace(now, was) != before.replace(now, was):
            yield f"{path} changes more than its version"
    if settings.changelog and now not in (repo.read(stamped, settings.changelog) or b""):
        yield f"{settings.changelog} does not name {now.decode()}"
