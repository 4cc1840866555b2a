"""Put a patch on top of another commit."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from towpath.engine.checks import Check, run_check
from towpath.engine.run import Run
from towpath.evidence.paths import classify
from towpath.git import Merge
from towpath.model.config import Command
from towpath.model.evidence import Fault, Patch
from towpath.phases.judge.change import Change
from towpath.phases.judge.verdict import some
from towpath.project.globs import covers
from towpath.runners.instructions import role_identity

MIGRATION = re.compile(r"(?i)((?:.*/)?(?:migrations?|migrate|versions)/(?:.*/)??)v?(\d+)[_.-]")


async def combine(run: Run, task: str, patch: Patch, onto: str) -> Merge:
    """A generated file that both sides changed is made again by its command, never merged."""
    repo = run.repo
    merged = repo.merge(patch.base, onto, patch.commit)
    if onto == patch.base or not run.config.generated:
        return merged
    ours, theirs = (
        {change.path for change in repo.changes(patch.base, side)} for side in (onto, patch.commit)
    )
    stale = {glob: paths for glob in run.config.generated if (paths := _covered(glob, ours & theirs))}
    generated = [path for paths in stale.values() for path in paths]
    tree = repo.graft(merged.tree, onto, generated)
    if by_hand := [path for path in merged.conflicts if path not in generated]:
        return Merge(tree, (*by_hand, *generated))
    for glob, paths in stale.items():
        made = await _generate(run, task, run.config.generated[glob], tree, onto, paths)
        if made is None:
            return Merge(tree, tuple(paths))
        tree = repo.graft(tree, made, _covered(glob, (change.path for change in repo.changes(tree, made))))
    return Merge(tree)


def conflict(paths: Sequence[str]) -> Fault:
    summary = f"it conflicts with work that has landed, in {some(paths)}"
    advice = "Resolve the conflict markers, keeping what both sides meant. Make generated files again."
    return Fault("conflict", summary, advice, tuple(paths))


def migration_clash(change: Change, onto: str) -> Fault | None:
    """Two migrations with one number merge cleanly, and break later."""
    mine = _numbered(path for path, status in change.status.items() if status == "A")
    if not mine or onto == change.patch.base:
        return None
    arrived = _numbered(
        each.path for each in change.repo.changes(change.patch.base, onto) if each.status == "A"
    )
    for number in mine.keys() & arrived.keys():
        if mine[number] != arrived[number]:
            summary = f"the migration {mine[number]} has the number of {arrived[number]}, which has landed"
            folder = str(PurePosixPath(mine[number]).parent)
            return Fault("conflict", summary, "Renumber yours so that it follows the last one.", (folder,))
    return None


def _numbered(paths: Iterable[str]) -> dict[tuple[str, int], str]:
    return {(found[1], int(found[2])): path for path in paths if (found := MIGRATION.match(path))}


def _covered(glob: str, paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if covers([glob], path))


async def _generate(
    run: Run, task: str, command: Command, tree: str, onto: str, paths: list[str]
) -> str | None:
    """A lock file's generator comes before install, which a stale lock file would break."""
    commit = run.repo.commit(tree, [onto], "Before generating", role_identity("runner"))
    install = None if any(classify(path) == "lock" for path in paths) else run.state.commands.get("install")
    ended = await run_check(run, Check("generate", command, commit, install, task=task, keep_files=True))
    return None if ended.receipt.status else ended.left
