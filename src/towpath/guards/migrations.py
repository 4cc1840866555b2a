"""The `migrations` guard: two migrations with one number merge cleanly, and break later."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from towpath.git import Repository
from towpath.guards import conclude, gap_of
from towpath.model.errors import Refused, TowpathError
from towpath.model.guards import GuardFinding, GuardResult, Migrations

USUAL_FOLDER = r"(?:.*/)?(?:migrations?|migrate|versions)"


class Migration(NamedTuple):
    """The `up` and `down` files of one migration differ only in their path."""

    folder: str
    number: str
    name: str
    path: str


def numbered(paths: Iterable[str], folders: Sequence[str] = ()) -> list[Migration]:
    folder = "|".join((*(re.escape(each.removeprefix("./").strip("/")) for each in folders), USUAL_FOLDER))
    pattern = re.compile(rf"(?i)((?:{folder})(?:/.*?)??)/v?(\d+(?:[._-]\d+)*)(?=[_.-])([^./]*)")
    matches = filter(None, map(pattern.match, paths))
    return [Migration(found[1], found[2].lstrip("0"), found[3], found.string) for found in matches]


def clashes(mine: Iterable[Migration], theirs: Iterable[Migration]) -> Iterator[tuple[Migration, Migration]]:
    by_number = defaultdict(list)
    for each in theirs:
        by_number[each.folder, each.number].append(each)
    for ours in mine:
        rivals = (each for each in by_number[ours.folder, ours.number] if each.name != ours.name)
        if rival := next(rivals, None):
            yield ours, rival


def check(
    repo: Repository,
    settings: Migrations | None,
    head: str,
    target: str | None,
    remote: str | None,
    own_branch: str | None,
    on_call: Callable[[str], object] = str,
) -> GuardResult:
    """`target` is the commit of the branch that `head` is to join, if there is such a branch yet."""
    if settings is None:
        return GuardResult("migrations", "not_configured")
    findings: list[GuardFinding] = []
    try:
        commit = None if repo.tree_of(head) == head else head
        fork = _fork(repo, commit, target) if commit and target else target
        here, there, before = (
            set(numbered(repo.files(each), settings.folders)) if each else set()
            for each in (head, target, fork)
        )
        mine = sorted(here - before - there)
        places = {"on the target branch": there - (before - here), "in the same change": set(mine)}
        if mine:
            findings += _findings(mine, places, commit)
        if mine and settings.pull_requests:
            findings += _findings(mine, _census(repo, settings, remote, own_branch, on_call), commit)
    except TowpathError as error:
        return conclude("migrations", findings, [gap_of(error)])
    return conclude("migrations", findings)


def _findings(
    mine: list[Migration], places: dict[str, set[Migration]], commit: str | None
) -> Iterator[GuardFinding]:
    for place, theirs in places.items():
        for ours, rival in clashes(mine, sorted(theirs)):
            yield GuardFinding(
                "same_number", commit, ours.path, note=f"{rival.path}, {place}, has its number"
            )


def _fork(repo: Repository, head: str, target: str) -> str | None:
    return repo.git.run("merge-base", head, target, ok=(0, 1)).stdout.decode().strip() or None


def _census(
    repo: Repository,
    settings: Migrations,
    remote: str | None,
    own_branch: str | None,
    on_call: Callable[[str], object],
) -> dict[str, set[Migration]]:
    from towpath.github import GitHub

    if remote is None:
        fix = "Give --remote NAME, or set pull_requests = false in [guards.migrations]."
        raise Refused("no_census", "There is no one remote whose pull requests could be listed.", fix=fix)
    files = GitHub.of(repo, remote, on_call).open_pull_request_files(but=own_branch)
    return {f"in pull request {n}": set(numbered(paths, settings.folders)) for n, paths in files.items()}
