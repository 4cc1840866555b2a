"""A map of the code. No tree is inspected twice, and a changed one only where it changed."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from towpath import prompts
from towpath.engine import documents
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model.thinking import CodeMap, CodeMapped
from towpath.phases.gates import consult, refusal
from towpath.phases.think.pages import map_page

INSPECTOR = Role("inspector", CodeMap)
MOST_CHANGES = 200
"""With more files changed than this, the map is drawn afresh."""
LONGEST_DIFF = 20_000
MOST_LANDMARKS = 60
RECENT_MAPS = 5


async def inspect(run: Run, commit: str, name: str = "") -> CodeMap | None:
    """None for an empty project."""
    tree = run.repo.tree_of(commit)
    if tree == run.repo.empty_tree:
        return None
    maps = {event.tree: event.map for event, _ in run.project.events if isinstance(event, CodeMapped)}
    if tree not in maps:
        maps[tree] = await _draw(run, commit, maps)
        run.project.record(CodeMapped(tree, maps[tree]))
    documents.write(run.ledger, f"{name}map", map_page(maps[tree]), maps[tree])
    return maps[tree]


async def _draw(run: Run, commit: str, maps: dict[str, CodeMap]) -> CodeMap:
    tree, repo = run.repo.tree_of(commit), run.repo
    recent = list(maps)[-RECENT_MAPS:]
    extant = [old for old in recent if not repo.git.run("cat-file", "-e", old, ok=(0, 1)).returncode]
    changes = {
        old: [change for change in repo.changes(old, tree) if not change.path.startswith(".towpath/")]
        for old in extant
    }
    nearest = min(changes, key=lambda old: len(changes[old]), default=None)
    if nearest and not changes[nearest]:
        return maps[nearest]

    def prompt() -> str:
        if nearest is None or len(changes[nearest]) > MOST_CHANGES:
            return prompts.render("inspector", earlier=None)
        paths = [change.path for change in changes[nearest]]
        diff = repo.diff(nearest, tree, paths)
        return prompts.render(
            "inspector",
            earlier=map_page(maps[nearest]),
            changed="\n".join(f"{change.status} {change.path}" for change in changes[nearest]),
            diff=diff if len(diff) <= LONGEST_DIFF else "",
        )

    gate = partial(map_fault, repo.files(tree))
    return await consult(run, "inspect", Turn(f"inspect/{tree}", INSPECTOR, prompt, commit, gate=gate))


def map_fault(files: list[str], code_map: CodeMap) -> str | None:
    return refusal(_faults(files, code_map))


def _faults(files: list[str], code_map: CodeMap) -> Iterator[str]:
    landmarks = [each for section in code_map.sections.values() for each in section]
    if not code_map.stack:
        yield "It does not say what the project is made with."
    if len(landmarks) > MOST_LANDMARKS:
        yield f"It has {len(landmarks)} entries. Keep the {MOST_LANDMARKS} that matter most."
    for each in landmarks[:MOST_LANDMARKS]:
        path = str(PurePosixPath(each.path))
        if path != "." and not any(file == path or file.startswith(f"{path}/") for file in files):
            yield f"It points at {each.path!r:.200}, which does not exist."
