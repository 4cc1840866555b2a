"""The guards that apply to a task. They come before any check or reviewer sees its change."""

import asyncio
from collections.abc import Iterable

from msgspec.structs import replace

from towpath.engine.checks import Check, run_check
from towpath.guards import manifests, plugins
from towpath.guards.leaks import Scan
from towpath.guards.outgoing import Outgoing
from towpath.guards.redaction import redact
from towpath.model.config import Command, shell_text
from towpath.model.evidence import Fault
from towpath.model.guards import GuardFinding, GuardResult
from towpath.phases.judge.change import Change
from towpath.phases.judge.verdict import some

MOST_LISTED = 50
ADVICE = {
    "secrets": "Remove it. Read a real key from the environment; in a test, use an obvious placeholder.",
    "sealed": "The owner's [guards.sealed] settings forbid this in the repository. Remove it.",
    "manifests": "Bring the list up to date.",
    "plugins": "These are the owner's rules for every file that you change. Meet them.",
}


async def guard(change: Change) -> list[Fault]:
    """What was wrong on the task's base already is not held against it."""
    results = await asyncio.to_thread(lambda: [*_leaks(change), _manifests(change), _plugins(change)])
    if faults := [_fault(result) for result in results if result.gaps or result.findings]:
        return faults
    generators = change.run.config.guards.generated.items()
    return [fault for name, command in generators if (fault := await _generated(change, name, command))]


def _leaks(change: Change) -> list[GuardResult]:
    repo, policies = change.repo, [change.run.config.guards]
    old, new = repo.tree_of(change.patch.base), repo.tree_of(change.patch.commit)
    scan = Scan(Outgoing(repo, [new], [old], old), policies)
    results = scan.results()
    if not any(result.findings for result in results):
        return results
    replaced = Scan(Outgoing(repo, [old], [new], new), policies)
    replaced.results()
    inherited = {hit.text for hits in replaced.contents.hits.values() for hit in hits}

    def is_new(finding: GuardFinding) -> bool:
        """An old key in an edited file is the owner's to answer for, before it is pushed."""
        hits = scan.contents.hits.get(finding.blob or "", ())
        texts = {hit.text for hit in hits if (hit.rule.name, hit.line) == (finding.rule, finding.line)}
        return not (texts and texts <= inherited)

    return [
        replace(result, findings=tuple(filter(is_new, result.findings)))
        if result.name == "secrets"
        else result
        for result in results
    ]


def _manifests(change: Change) -> GuardResult:
    declared = change.run.config.guards.manifests.values()
    result = manifests.check(change.repo, declared, [change.repo.tree_of(change.patch.commit)])
    if not result.findings:
        return result
    old = {finding.note for finding in manifests.check(change.repo, declared, [change.patch.base]).findings}
    return replace(result, findings=tuple(each for each in result.findings if each.note not in old))


def _plugins(change: Change) -> GuardResult:
    return plugins.check(change.repo, [change.run.config.guards], change.patch.base, [change.patch.commit])


def _fault(result: GuardResult) -> Fault:
    if not result.findings:
        causes = _listed(f"{gap.cause} {gap.fix}" for gap in result.gaps)
        return Fault("guard", f"the {result.name} guard could not read all of the change", causes)
    paths = tuple(dict.fromkeys(each.path for each in result.findings if each.path))
    rules = dict.fromkeys(each.rule for each in result.findings)
    summary = f"the {result.name} guard found {some(rules)} in {some(paths)}"
    return Fault("guard", summary, f"{_listed(map(str, result.findings))}\n{ADVICE[result.name]}", paths)


def _listed(lines: Iterable[str]) -> str:
    return "\n".join(list(lines)[:MOST_LISTED])


async def _generated(change: Change, name: str, command: Command) -> Fault | None:
    run, repo, patch = change.run, change.repo, change.patch

    def generate(commit: str) -> Check:
        install = run.state.commands.get("install")
        return Check(f"generated:{name}", command, commit, install, task=change.task.id, keep_files=True)

    ended = await run_check(run, generate(patch.commit))
    if ended.receipt.status or not ended.left:
        output = redact(run.blobs.text(ended.receipt.output), run.config.guards)[-4000:]
        how = ended.receipt.incomplete or "failed"
        return Fault("guard", f"the generator {name} {how}", f"$ {shell_text(command)}\n{output}")
    stale = {each.path for each in repo.changes(patch.commit, ended.left)}
    if stale and (on_base := (await run_check(run, generate(patch.base))).left):
        stale &= {*change.status, *(each.path for each in repo.changes(on_base, ended.left))}
    if not stale:
        return None
    advice = f"Run `{shell_text(command)}` and keep what it writes. Do not edit those files by hand."
    return Fault(
        "guard", f"generated files are out of date: {some(sorted(stale))}", advice, tuple(sorted(stale))
    )
