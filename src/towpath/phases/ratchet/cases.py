"""Read cases, and make the workspace of each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec.structs import replace

from towpath import prompts
from towpath.git import Repository
from towpath.model import encode
from towpath.model.errors import BadInput
from towpath.model.ratchet import Case, Cases, Posed
from towpath.model.rulings import CompletionCase, ReviewCase
from towpath.phases.judge.briefing import within_bounds
from towpath.phases.judges import JUDGES
from towpath.phases.launch import TOWPATH
from towpath.project.files import convert, read_toml

FOLDER = Path(".towpath/cases")
MOST_CASES = 500
NAME = re.compile(r"\w[\w.-]{0,79}")


def shipped(role: str) -> tuple[Case, ...]:
    return read_cases(prompts.FOLDER / "cases" / f"{role}.toml", role)


def gather(root: Path, role: str, files: Sequence[Path]) -> list[Case]:
    """Those in `files`, or else the shipped ones and the project's."""
    cases = [] if files else list(shipped(role))
    for path in files or sorted((root / FOLDER / role).glob("*.toml")):
        cases += read_cases(path, role)
    for name, count in Counter(case.id for case in cases).items():
        if count > 1:
            raise BadInput("bad_cases", f"{count} cases are named {name!r}.", fix="Give each its own id.")
    if not 0 < len(cases) <= MOST_CASES:
        message = f"There are {len(cases):,} cases; an eval takes 1 to {MOST_CASES}."
        raise BadInput("bad_cases", message, fix="Choose the files with --cases FILE.")
    return cases


def read_cases(path: Path, role: str) -> tuple[Case, ...]:
    written = convert(read_toml(path, "bad_cases"), Cases, str(path))
    if written.role != role:
        message = f"{path} holds cases for {written.role!r:.80}, not for {role!r}."
        raise BadInput("bad_cases", message, fix=f'Use a file that says role = "{role}".')
    for case in written.case:
        for cause, fix in faults(case, role):
            raise BadInput("bad_cases", f"{path}, case {case.id!r:.90}: {cause}.", fix=fix)
    return written.case


def faults(case: Case, role: str) -> Iterator[tuple[str, str]]:
    verdicts = JUDGES[role].verdicts
    if not NAME.fullmatch(case.id):
        yield "that is not a name", "Use up to 80 letters, digits, '-', '_' and '.'."
    if not case.right or not set(case.right) <= set(verdicts):
        yield f"it expects {case.expect!r:.80}", f"The {role}'s verdicts are: {', '.join(verdicts)}."
    for path in (*case.before, *case.files, *case.deleted):
        if {"", ".", "..", ".git"} & set(path.lower().split("/")):
            yield f"{path!r:.80} is not a path in a repository", 'Write paths such as "src/app.py".'
        if any(str(folder) in case.before | case.files for folder in PurePosixPath(path).parents):
            yield f"{path!r:.80} is inside a file", "Rename one of the two."
    try:
        shown_in(case, role)
    except BadInput as error:
        yield error.problem.message.rstrip("."), error.problem.fix


def shown_in(case: Case, role: str) -> Any:
    return convert(case.given, JUDGES[role].case, "given")


def pose(repo: Repository, role: str, case: Case) -> Posed:
    """Nothing in its commits names the case or its label. A diff that is not given is made."""
    shown = shown_in(case, role)
    start = repo.resolve(case.commit) if case.commit else None
    if case.commit and not start:
        message = f"The case {case.id} starts from commit {case.commit:.40}, which this repository lacks."
        raise BadInput("bad_cases", message, fix="Fetch that commit, or remove the case.")
    base = _commit(repo, start, case.before, ()) if case.before or not start else start
    commit = _commit(repo, base, case.files, case.deleted) if case.files or case.deleted else base
    if isinstance(shown, ReviewCase | CompletionCase) and not shown.diff:
        diff, left_out = within_bounds(repo.diff(base, commit))
        shown = replace(shown, diff=diff, left_out=tuple(left_out))
    if isinstance(shown, ReviewCase) and not repo.resolve(shown.base):
        shown = replace(shown, base=base)
    return Posed(case.id, case.right, case.labelled_by, commit, encode(shown))


def _commit(repo: Repository, parent: str | None, files: dict[str, str], deleted: Sequence[str]) -> str:
    tree = repo.tree_of(parent) if parent else repo.empty_tree
    if deleted:
        tree = repo.graft(tree, repo.empty_tree, deleted)
    if files:
        tree = repo.write(tree, {path: text.encode() for path, text in files.items()})
    return repo.commit(tree, [parent] if parent else [], "Work", TOWPATH)
