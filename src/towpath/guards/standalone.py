"""Run guards with no run around them."""

from collections.abc import Sequence

from msgspec.structs import replace

from towpath.git import Repository
from towpath.guards import conclude, gap_of, manifests, migrations, plugins, policy
from towpath.guards.destination import Destination
from towpath.guards.leaks import Scan
from towpath.guards.outgoing import Outgoing
from towpath.guards.subject import Subject
from towpath.model.errors import Refused
from towpath.model.guards import GuardResult, Guards, Migrations, Name


def run_guards(subject: Subject, only: Sequence[Name], *, consent: bool) -> list[GuardResult]:
    repo = subject.repo
    try:
        outgoing = subject.beyond(_known(subject))
        heads = outgoing.heads
        bases = [
            *filter(None, map(repo.resolve, subject.bases)),
            *(outgoing.bases() if subject.destination else ()),
        ]
        configs = policy.configs(repo, bases, heads)
    except Refused as error:
        return [conclude(name, gaps=[gap_of(error)]) for name in only]
    policies = [config.guards for config in configs]
    results = {result.name: result for result in _leaks(subject, outgoing, policies, only)}
    for name in only:
        try:
            if name == "manifests":
                declared = (manifest for each in policies for manifest in each.manifests.values())
                results[name] = manifests.check(repo, declared, heads)
            elif name == "plugins":
                results[name] = plugins.check(repo, policies, next(iter(bases), None), heads)
            elif name == "generated" and any(each.generated for each in policies):
                from towpath.guards import generated

                results[name] = generated.check(repo, configs, heads, consent=consent)
            elif name == "migrations" and (
                settings := {each.migrations for each in policies if each.migrations}
            ):
                results[name] = _migrations(subject, heads, settings)
        except Refused as error:
            results[name] = conclude(name, gaps=[gap_of(error)])
    return [results.get(name, GuardResult(name, "not_configured")) for name in only]


def _known(subject: Subject) -> list[str]:
    """Asking the destination costs a round trip, which the update of a branch can usually do without."""
    if subject.destination is None or (subject.bases_are_there and len(subject.bases) >= len(subject.tips)):
        return subject.bases
    return [*subject.destination.known, *(subject.bases if subject.bases_are_there else ())]


def _leaks(
    subject: Subject, outgoing: Outgoing, policies: list[Guards], only: Sequence[Name]
) -> list[GuardResult]:
    """What the destination has already is told, and stops nothing."""

    def scan(known: Sequence[str]) -> list[GuardResult]:
        return Scan(subject.beyond(known), policies, only).results()

    leaving = whole = Scan(outgoing, policies, only).results()
    if subject.destination is None:
        return leaving
    if not subject.bases_are_there:
        whole = scan(subject.bases) if outgoing.known else whole
    elif any(result.stops for result in leaving) and set(subject.destination.known) - set(outgoing.known):
        leaving = scan([*subject.destination.known, *subject.bases])
    return [
        replace(result, published=tuple(each for each in wider.findings if each not in result.findings))
        for result, wider in zip(leaving, whole, strict=True)
    ]


def _migrations(subject: Subject, heads: list[str], policies: set[Migrations]) -> GuardResult:
    repo, results = subject.repo, []
    for settings in policies:
        destination = subject.destination or (_usual_remote(repo) if settings.pull_requests else None)
        target = _target(destination, settings) if destination else next(iter(subject.bases), None)
        remote = destination.remote if destination else None
        results += [
            migrations.check(repo, settings, head, target, remote, subject.branches.get(head))
            for head in heads
        ]
    findings = (finding for result in results for finding in result.findings)
    return conclude("migrations", findings, (gap for result in results for gap in result.gaps))


def _usual_remote(repo: Repository) -> Destination | None:
    """The branch's own, or the only one."""
    remotes = repo.git.line("remote").split()
    name = repo.config.get(f"branch.{repo.branch_name()}.remote", remotes[0] if len(remotes) == 1 else None)
    return Destination(repo, name) if name and name in remotes else None


def _target(destination: Destination, settings: Migrations) -> str | None:
    """The target branch's commit as it is now. An empty destination has none."""
    if destination.refs == {}:
        return None
    commit = (destination.refs or {}).get(f"refs/heads/{settings.target}" if settings.target else "HEAD")
    if commit is None:
        fix = (
            "Check that `git ls-remote` works, and that `target` in [guards.migrations] names a branch there."
        )
        raise Refused("no_target", f"{destination.address} shows no target branch.", fix=fix)
    if not destination.repo.resolve(commit):
        raise Refused("no_target", "The target branch has commits that this clone lacks.", fix="git fetch")
    return commit
