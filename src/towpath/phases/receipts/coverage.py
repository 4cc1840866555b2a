"""Hold the branch, as it is now, to a dossier. Commits are known by their trees, and not by their ids."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from towpath.git import Repository
from towpath.git.program import split
from towpath.model.dossier import Cover, Coverage, Dossier, Outcome, Step
from towpath.phases.receipts import archives, own
from towpath.phases.receipts.reckoning import Reckoning

FIELDS = ("%H", "%T", "%P", "%(trailers:key=Towpath-Task,valueonly,unfold,separator=%x20)", "%s")


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    parents: str
    task: str
    subject: str


def cover(reckoning: Reckoning) -> Coverage:
    dossier, repo = reckoning.dossier, reckoning.source.project.repo
    faults = [
        f"The receipt of {dossier.receipts[key].name} on tree {dossier.receipts[key].tree[:12]}: {damage}."
        for key, damage in reckoning.damage.items()
        if damage
    ]
    head = _head(repo, dossier)
    if head is None:
        lost = [f"The branch {dossier.branch} is not here."] * bool(dossier.steps or dossier.under_review)
        return Coverage(None, (), (), (*lost, *faults))
    if not (repo.resolve(dossier.base) and repo.is_ancestor(dossier.base, head)):
        lost = [
            f"The run's base, {dossier.base[:12]}, is not in the branch's history, or the clone is shallow."
        ]
        return Coverage(head, (), (), (*lost, *faults))

    commits = [_as_one(repo, dossier, head)] if dossier.under_review else _history(repo, dossier.base, head)
    covers, unmatched = _matched(reckoning, commits)
    altered = {task for each in covers if each.standing == "uncovered" for task in each.tasks}
    faults += [
        f"{_whose(step)} ({step.commit[:12]}) was dropped from the branch."
        for step in unmatched
        if step.task not in altered
    ]
    faults += archives.faults(reckoning.source, head)
    checks = [_on_head(reckoning, name, commits, covers) for name in dossier.checks] if commits else []
    return Coverage(head, tuple(covers), tuple(checks), tuple(faults))


def _whose(step: Step) -> str:
    if step.task:
        return f"The work of {step.task}"
    return f"The {step.kind} commit" if step.kind else "A commit of the owner"


def _on_head(reckoning: Reckoning, name: str, commits: Sequence[Commit], covers: Sequence[Cover]) -> Outcome:
    """Across a proven stamp, receipts carry over, but for the checks that are sensitive to it."""
    rules = reckoning.dossier.stamp
    if not (rules and covers[-1].standing == "stamp" and commits[1:]) or name in rules.sensitive:
        return reckoning.in_full(name, commits[-1].tree)
    outcome = reckoning.in_full(name, commits[-2].tree)
    return replace(outcome, detail=f"{outcome.detail} before the stamp")


def _head(repo: Repository, dossier: Dossier) -> str | None:
    """A clone may know the branch only as a remote's."""
    if dossier.under_review:
        return repo.resolve(dossier.under_review)
    places = (f"refs/heads/{dossier.branch}", f"refs/remotes/*/{dossier.branch}")
    first = repo.git.line("for-each-ref", "--count=1", "--format=%(objectname)", *places)
    return first or None


def _history(repo: Repository, base: str, head: str) -> list[Commit]:
    """Along first parents, oldest first."""
    layout = "--format=" + "".join(f"{field}%x00" for field in FIELDS)
    options = ("--first-parent", "--reverse", "--no-commit-header", layout)
    words = [word.strip() for word in split(repo.git("rev-list", *options, f"{base}..{head}", "--"))]
    return [Commit(*words[at : at + len(FIELDS)]) for at in range(0, len(words), len(FIELDS))]


def _as_one(repo: Repository, dossier: Dossier, head: str) -> Commit:
    """Work from elsewhere is judged as one patch."""
    task, case = next(iter(dossier.cases.items()), ("", None))
    return Commit(head, repo.tree_of(head), dossier.base, task, case.title if case else "")


def _matched(reckoning: Reckoning, commits: Sequence[Commit]) -> tuple[list[Cover], list[Step]]:
    """A commit stands for the steps that lead from its parent's tree to its own: several, if squashed."""
    steps, before = reckoning.dossier.steps, reckoning.dossier.base_tree
    trees = [before, *(step.tree for step in steps)]
    covers, matched, done = [], set[int](), 0
    for commit in commits:
        start = _find(trees, before, done)
        end = _find(trees, commit.tree, start + 1) if start is not None else None
        if start is not None and end is not None and (commit.tree != before or end == start + 1):
            covers.append(_recorded(reckoning, commit, steps[start:end]))
            matched.update(range(start, end))
            done = end
        else:
            covers.append(_unrecorded(reckoning.dossier, commit, is_empty=commit.tree == before))
        before = commit.tree
    return covers, [step for index, step in enumerate(steps) if index not in matched]


def _find(trees: list[str], tree: str, start: int) -> int | None:
    return next((index for index in range(start, len(trees)) if trees[index] == tree), None)


def _recorded(reckoning: Reckoning, commit: Commit, steps: Sequence[Step]) -> Cover:
    tasks = tuple(step.task for step in steps if step.task)
    is_owners = any(not (step.task or step.kind) for step in steps)
    faults = [fault for step in steps if step.task for fault in reckoning.faults(step)]
    for step in (step for step in steps if step.kind):
        made_as = commit.id if len(steps) == 1 else step.commit
        faults += own.faults(reckoning.source.project.repo, reckoning.dossier, step, made_as)
    merged = {step.source for step in steps if step.kind == "merge"}
    if not (is_owners or merged.issuperset(commit.parents.split()[1:])):
        faults.append("it merges in other history")
    if faults:
        return Cover(commit.id, commit.subject, "uncovered", tasks, tuple(faults))
    kind = next((step.kind for step in steps if step.kind), None)
    return Cover(commit.id, commit.subject, "owner" if is_owners else kind or "covered", tasks, ())


def _unrecorded(dossier: Dossier, commit: Commit, *, is_empty: bool) -> Cover:
    if is_empty and " " not in commit.parents:
        return Cover(commit.id, commit.subject, "covered", (), ())
    if commit.task not in dossier.cases:
        return Cover(commit.id, commit.subject, "uncovered", (), ("it was added since the run",))
    has_landed = dossier.cases[commit.task].status == "landed"
    fault = (
        "its content, or what it rests on, changed since it was checked"
        if has_landed
        else "it has not passed"
    )
    return Cover(commit.id, commit.subject, "uncovered", (commit.task,), (fault,))
