"""Put a patch on top of another commit."""

from collections.abc import Iterable, Sequence

from towpath.engine.checks import Check, run_check
from towpath.engine.run import Run
from towpath.evidence.errors import first_error
from towpath.evidence.paths import classify
from towpath.git import Merge
from towpath.guards.migrations import clashes, numbered
from towpath.model.config import Command, shell_text
from towpath.model.evidence import Fault, Patch
from towpath.phases.judge.change import Change
from towpath.phases.judge.verdict import some
from towpath.project.globs import covers
from towpath.runners.instructions import role_identity


async def combine(run: Run, task: str, patch: Patch, onto: str) -> Merge:
    """A generated file that both sides changed is made again by its command, never merged."""
    repo = run.repo
    merged = repo.merge(patch.base, onto, patch.commit)
    if onto == patch.base or not (run.config.generated or merged.conflicts):
        return merged
    ours, theirs = ({each.path for each in repo.changes(patch.base, side)} for side in (onto, patch.commit))
    stale = {glob: paths for glob in run.config.generated if (paths := _covered(glob, ours & theirs))}
    generated = [path for paths in stale.values() for path in paths]
    locks = [path for path in merged.conflicts if classify(path) == "lock"]
    tree = repo.graft(merged.tree, onto, [*generated, *locks])
    if left_to_the_coder := [path for path in merged.conflicts if path not in generated]:
        return Merge(tree, (*left_to_the_coder, *generated))
    for glob, paths in stale.items():
        made = await _generate(run, task, run.config.generated[glob], tree, onto, paths)
        if made is None:
            return Merge(tree, tuple(paths))
        tree = repo.graft(tree, made, _covered(glob, (change.path for change in repo.changes(tree, made))))
    return Merge(tree)


def conflict(paths: Sequence[str]) -> Fault:
    summary = f"it conflicts with work that has landed, in {some(paths)}"
    advice = (
        "Resolve the conflict markers, keeping what both sides meant. A lock file or generated file is as "
        "it landed, without your change: make it again with its tool, and do not edit it."
    )
    return Fault("conflict", summary, advice, tuple(paths))


def migration_clash(change: Change, onto: str) -> Fault | None:
    """Two migrations with one number merge cleanly, and break later."""
    settings = change.run.config.guards.migrations
    folders = settings.folders if settings else ()
    mine = numbered((path for path, status in change.status.items() if status == "A"), folders)
    if not mine:
        return None
    staying = (path for path in change.repo.files(onto) if change.status.get(path) != "D")
    for ours, theirs in clashes(mine, numbered(staying, folders)):
        summary = f"the migration {ours.path} has the number of {theirs.path}, which has landed"
        advice = "Renumber yours so that it follows the last one."
        return Fault("conflict", summary, advice, (ours.folder,))
    return None


def _covered(glob: str, paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if covers([glob], path))


async def _generate(
    run: Run, task: str, command: Command, tree: str, onto: str, paths: list[str]
) -> str | None:
    """A lock file's generator comes before install, which a stale lock file would break."""
    commit = run.repo.commit(tree, [onto], "Before generating", role_identity("runner"))
    install = None if any(classify(path) == "lock" for path in paths) else run.state.commands.get("install")
    ended = await run_check(run, Check("generate", command, commit, install, task=task, keep_files=True))
    if ended.receipt.status:
        cause = first_error(run.blobs.text(ended.receipt.output))
        run.note(f"`{shell_text(command)}` could not make {some(paths)} again: {cause}", task)
        return None
    return ended.left
