"""Work out again that a commit of Towpath's own is what it says, and nothing more."""

from collections.abc import Iterator

from towpath.git import Merge, Repository
from towpath.guards import stamp
from towpath.model.archive import HOME
from towpath.model.dossier import Dossier, Step


def faults(repo: Repository, dossier: Dossier, step: Step, commit: str) -> Iterator[str]:
    """`commit` has the step's tree."""
    parent, source = repo.resolve(f"{commit}^"), step.source and repo.resolve(step.source)
    if not parent or (step.kind in ("merge", "revert") and not source):
        yield f"the commits that its {step.kind} was made from are not here"
    elif step.kind == "stamp":
        yield from stamp.faults(repo, dossier.stamp, parent, commit) if dossier.stamp else ["it has no rules"]
    elif step.kind == "archive":
        if any(not change.path.startswith(f"{HOME}/") for change in repo.changes(parent, commit)):
            yield f"it changes more than {HOME}/"
    elif step.kind == "reverted":
        if not any(other.kind == "revert" and other.source == step.commit for other in dossier.steps):
            yield "it was taken off, and never reverted"
    elif source and _made_again(repo, step, parent, source) != Merge(step.tree):
        yield f"it holds more than the {step.kind} of {source[:12]}"


def _made_again(repo: Repository, step: Step, parent: str, source: str) -> Merge:
    if step.kind == "merge":
        return repo.merge_commits(parent, source)
    return repo.merge(source, parent, f"{source}^")
