"""Which policies hold outside a run, and whether one makes sense."""

import re
import tomllib
from collections.abc import Iterator, Sequence

import re2

from towpath.git import Repository
from towpath.guards.manifests import PLACE
from towpath.guards.matcher import compiled
from towpath.guards.secrets import RULE_NAMES
from towpath.model.config import Config
from towpath.model.errors import BadInput, Refused
from towpath.model.guards import Guards
from towpath.project.config import FILE_NAME, load_config
from towpath.project.files import convert
from towpath.project.globs import glob_fault


def configs(repo: Repository, bases: Sequence[str], heads: Sequence[str]) -> list[Config]:
    """Those of the bases, of the heads and, last, of the checkout. All hold, so none can loosen another.

    A base with no file has the defaults, unless the file is untracked and so is the owner's own word.
    """
    own = load_config(repo.root)
    validate(own.guards, FILE_NAME)
    committed = {each: _committed(repo, each) for each in dict.fromkeys((*bases, *heads))}
    found = [Config(guards=guards) for guards in committed.values() if guards]
    if found and not all(committed[base] for base in bases):
        found.append(Config())
    return [*found, own]


def _committed(repo: Repository, treeish: str) -> Guards | None:
    """Only `[guards]` is read, so that a mistake elsewhere in an old file stops nothing."""
    if not repo.git("ls-tree", treeish, "--", FILE_NAME):
        return None
    source = f"{FILE_NAME} in {treeish[:12]}"
    output = repo.git("cat-file", "--batch", "--follow-symlinks", input=f"{treeish}:{FILE_NAME}\n".encode())
    try:
        if not (header := re.match(rb"\w+ blob \d+\n", output)):
            raise ValueError("it is not a file")
        table = tomllib.loads(output[header.end() : -1].decode("utf-8-sig")).get("guards", {})
        guards = convert({"guards": table}, Config, source).guards
        validate(guards, source)
    except (ValueError, RecursionError, BadInput) as error:
        fix = (
            "Mend it in a commit of its own. If it is on the base, send that one with `git push --no-verify`."
        )
        raise Refused(
            "policy_unreadable", f"The policy of {source} cannot be read: {error}", fix=fix
        ) from None
    return guards


def validate(guards: Guards, source: str) -> None:
    """What is sealed is named by its number, and never quoted."""
    for place, cause, fix in _faults(guards):
        raise BadInput("bad_config", f"{source}, guards.{place}: {cause}.", fix=fix)


def _faults(guards: Guards) -> Iterator[tuple[str, str, str]]:
    sealed = guards.sealed
    globs = {
        "secrets.exceptions": sum(guards.secrets.exceptions.values(), ()),
        "sealed.exceptions": sum(sealed.exceptions.values(), ()),
        "sealed.paths": sealed.paths,
        "sealed.allow": sealed.allow,
        **{f"manifests.{name}.files": each.files for name, each in guards.manifests.items()},
    }
    for place, glob in ((place, glob) for place, listed in globs.items() for glob in listed):
        if fault := glob_fault(glob):
            yield place, f"{glob!r} {fault}", "Write a gitignore-style glob, such as `docs/**`."
    for name in guards.secrets.exceptions.keys() - set(RULE_NAMES):
        yield "secrets.exceptions", f"no rule is named {name!r}", f"The rules are: {', '.join(RULE_NAMES)}."
    entries = {*sealed.paths, *sealed.text, *sealed.patterns, *sealed.local_paths, "max_bytes"}
    if sealed.exceptions.keys() - entries:
        fix = "Write each key exactly as its entry in paths, text, patterns or local_paths, or as max_bytes."
        yield "sealed.exceptions", "a key names no entry", fix
    for number, pattern in enumerate(sealed.patterns, 1):
        try:
            if compiled(pattern.encode()).match(b""):
                yield "sealed.patterns", f"entry {number} matches every file", "Make it need some text."
        except re2.error:
            fix = "Mend it. RE2 has no back-references and no look-around."
            yield "sealed.patterns", f"entry {number} is not an RE2 pattern", fix
    for name, command in guards.generated.items():
        if not "".join(command).strip():
            yield f"generated.{name}", "the command is empty", "Write the command, or remove the line."
    for name, manifest in guards.manifests.items():
        if PLACE not in manifest.row or "\n" in manifest.row:
            yield f"manifests.{name}.row", f"it is not one line with {PLACE}", f'Write row = "- {PLACE}".'
