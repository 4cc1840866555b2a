"""A test must notice the change: run it on a mutant from which the work is missing."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from towpath.evidence.errors import excerpt, missing_program
from towpath.evidence.hollow import hollow, import_failure
from towpath.evidence.manifests import with_new_dependencies
from towpath.model.config import shell_text
from towpath.model.evidence import Fault, Proof
from towpath.phases.judge.change import Change
from towpath.phases.judge.suite import Suite
from towpath.phases.judge.verdict import Verdict


@dataclass(frozen=True)
class Trial:
    grade: Proof
    note: str
    verdicts: tuple[Verdict, ...] = ()
    faults: tuple[Fault, ...] = ()


async def prove(suite: Suite, change: Change) -> Trial:
    task = change.task
    if set(change.kinds.values()) == {"docs"}:
        return Trial("docs", "Documentation alone needs no proof.")
    work = [path for path in change.status if not _is_test_support(change, path)]
    name = "verify" if task.verify else "test"
    if not task.verify and (task.refactor or name not in suite.names or not change.of_kind("test")):
        return Trial("unproven", "It has no verify command, and no test of its own was seen to need it.")
    if not change.of_kind("code", "judge", "manifest") or not work:
        return Trial("unproven", "Only tests changed, so there is no work to take away.")

    without_work = change.without(work, with_new_dependencies)
    if task.refactor:
        old = await suite.steadily(name, without_work)
        if old.passed:
            return Trial("proven", "verify passes before and after.", (old,))
        fault = suite.fault(old, "this is a refactor, yet on the old code ")
        return Trial("unproven", "verify fails on the old code.", (old,), (fault,))
    mutant = await suite.once(name, without_work)
    output = suite.run.blobs.text(mutant.receipt.output)
    if mutant.passed or (mutant.results and not mutant.ran and not import_failure(output)):
        return _unnoticed(suite, change, (mutant,), "without the change")
    if (
        mutant.receipt.incomplete
        or missing_program(output, mutant.receipt.status)
        or _lacks_script(output, work)
    ):
        return Trial("weak", f"Without the change, {name} cannot even run.", (mutant,))
    if not import_failure(output):
        return Trial("proven", f"Without the change, {name} {mutant.why}.", (mutant,))

    hollowed = _hollowed(change)
    second = await suite.once(name, hollowed) if hollowed else None
    if second and second.passed:
        return _unnoticed(suite, change, (mutant, second), "with the new functions emptied")
    if (
        second
        and not second.receipt.incomplete
        and not import_failure(suite.run.blobs.text(second.receipt.output))
    ):
        return Trial("proven", f"With the new functions emptied, {name} {second.why}.", (mutant, second))
    return Trial("weak", f"Without the change, {name} fails only because a name is missing.", (mutant,))


def _is_test_support(change: Change, path: str) -> bool:
    return change.kinds[path] in ("test", "lock") or PurePosixPath(path).name == "conftest.py"


def _lacks_script(output: str, work: list[str]) -> bool:
    """The command was itself part of what the mutant removed."""
    complaints = (line for line in output.splitlines() if "can't open" in line or "cannot open" in line)
    is_gone = "No rule to make target" in output or "Missing script:" in output
    return is_gone or any(path in line for line in complaints for path in work)


def _hollowed(change: Change) -> str | None:
    sources = (path for path in change.of_kind("code") if path.endswith(".py") and change.status[path] != "D")
    emptied = {path: hollow(change.before(path), change.after(path) or b"") for path in sources}
    contents = {path: content for path, content in emptied.items() if content is not None}
    return change.variant(change.repo.tree_of(change.patch.commit), contents) if contents else None


def _unnoticed(suite: Suite, change: Change, verdicts: tuple[Verdict, ...], how: str) -> Trial:
    last = verdicts[-1]
    note = f"{last.name} also passes {how}"
    if not change.task.verify or change.inline_tests or not change.of_kind("code"):
        return Trial("unproven", f"{note}.", verdicts)
    output = (
        f"$ {shell_text(last.receipt.command)}\n{excerpt(suite.run.blobs.text(last.receipt.output), 2000)}"
    )
    fault = Fault("proof", f"{note}, so no test notices the work", output)
    return Trial("unproven", f"{note}.", verdicts, (fault,))
