"""From a published branch to a merge that is proven, and its tag."""

from collections.abc import Collection
from dataclasses import dataclass

from towpath.github import GitHubError, Job, PullRequest
from towpath.guards import migrations, stamp
from towpath.guards.destination import Destination
from towpath.model.errors import Failed, Refused
from towpath.model.shipping import MergeProven, MergeTagged, ObligationCleared
from towpath.phases.judge.verdict import some
from towpath.phases.ship import signing
from towpath.phases.ship.pull import seen
from towpath.phases.ship.push import publish
from towpath.phases.ship.route import Route, Sighting

MERGEABLE = ("clean", "has_hooks", "unstable")


@dataclass(frozen=True)
class Pending:
    """What shipping waits for."""

    reason: str
    failed: tuple[Job, ...] = ()
    is_lag: bool = False
    """It should clear within seconds, as when GitHub has yet to notice a push."""
    repo: str | None = None
    """Where, if the run has several."""

    def __str__(self) -> str:
        return f"{self.reason} (in {self.repo})" if self.repo else self.reason


def obligations(route: Route, required: Collection[str] = ()) -> Pending | None:
    """An obligation needs a success on this very commit. A required check may also be skipped."""
    tip, owed = route.run.state.tip, route.run.config.ship.obligations
    if not (owed or required):
        return None
    jobs, unmet = route.github.jobs(tip), []
    for name in dict.fromkeys((*owed, *sorted(required))):
        results = {job.result for job in jobs if job.name == name}
        if not results or not results <= ({"success"} if name in owed else {"success", "skipped"}):
            unmet.append(name)
        elif name in owed and route.shipment.cleared.get(name) != tip:
            route.run.record(ObligationCleared(route.branch, name, tip))
    failed = tuple(job for job in jobs if job.name in unmet and job.result == "failure")
    return Pending(f"{some(unmet)} to succeed on {tip[:12]}", failed) if unmet else None


def require_free_numbers(route: Route, target: str | None) -> None:
    settings, tip = route.run.config.guards.migrations, route.run.state.tip
    result = migrations.check(route.repo, settings, tip, target, route.remote, route.branch, route.calling)
    if result.findings:
        fix = f'towpath tell TASK "Renumber the migration" --run {route.run.id}'
        raise Failed("guard_failed", f"migrations: {some(map(str, result.findings))}.", fix=fix)
    if result.gaps:
        raise Failed("guard_incomplete", f"migrations: {result.gaps[0].cause}", fix=result.gaps[0].fix)


async def merge_pull(route: Route, pull: PullRequest) -> Pending | None:
    """Auto-merge would not look again just before merging, so where something has to, we stay and merge."""
    github, config = route.github, route.run.config
    if not (required := github.required_checks(route.target)):
        message = f"{route.target} has no required checks, so {pull.html_url} is not merged for you."
        fix = f"Merge it yourself, or require a check on that branch; then `towpath ship {route.run.id}`."
        raise Failed("no_required_checks", message, fix=fix)
    facts = github.facts()
    method = "merge" if facts.allow_merge_commit else "squash" if facts.allow_squash_merge else "rebase"
    may_leave = facts.allow_auto_merge and not (
        config.ship.obligations or config.ship.stamp or config.guards.migrations
    )
    pending = obligations(route, required)
    if pending and (pending.failed or not may_leave):
        return pending
    if not pending and pull.mergeable_state in MERGEABLE:
        target = route.require_target(route.look())
        if not route.repo.is_ancestor(target, pull.head.sha):
            return Pending(f"the checks to run again, as {route.target} has moved", is_lag=True)
        require_free_numbers(route, target)
        await route.heed()
        github.merge(pull, method)
    elif may_leave and not pull.auto_merge and pull.mergeable_state == "blocked":
        await route.heed()
        try:
            github.arm_auto_merge(pull, method)
        except GitHubError:
            if github.pull_request(pull.number).mergeable_state == "blocked":  # Else it just became ready.
                raise
    assessed, pull = pull.mergeable_state, seen(route, github.pull_request(pull.number))
    if pull.merged_at:
        return prove(route, pull)
    if pull.auto_merge:
        return None
    if assessed == "unknown" or assessed != pull.mergeable_state:
        return Pending(f"GitHub to assess {pull.html_url}", is_lag=True)
    return pending or Pending(f"GitHub to let {pull.html_url} be merged (it says {pull.mergeable_state})")


def prove(route: Route, pull: PullRequest) -> Pending | None:
    """GitHub's word is not enough: the target, as fetched, must hold the merge."""
    repo, tip = route.repo, route.run.state.tip
    target, merged = route.require_target(route.look()), repo.resolve(pull.merge_commit_sha or "")
    if not (merged and repo.is_ancestor(merged, target)):
        return Pending(f"{route.target} to hold the merge of {pull.html_url}", is_lag=True)
    is_whole = repo.resolve(pull.head.sha) and repo.is_ancestor(tip, pull.head.sha)
    route.run.record(MergeProven(route.branch, route.target, merged, tip if is_whole else pull.head.sha))
    return None


async def merge_directly(route: Route, sighting: Sighting) -> Pending | None:
    """The branch holds the target, so the merge has the very tree that was checked."""
    run, repo, target = route.run, route.repo, route.require_target(sighting)
    tip, name = run.state.tip, direct_tag(route)
    require_free_numbers(route, target)
    merged = signing.commit(repo, repo.tree_of(tip), [target, tip], f"Merge {route.branch}")
    try:
        await publish(route, {f"refs/heads/{route.target}": merged} | _tag_refs(route, name, merged), tip)
    except Refused:
        if route.look().target != target:
            return Pending(f"another try, as {route.target} moved meanwhile", is_lag=True)
        raise
    run.record(MergeProven(route.branch, route.target, merged, tip), MergeTagged(route.branch, name))
    return None


def direct_tag(route: Route) -> str:
    run, settings = route.run, route.run.config.ship.stamp
    version = settings and stamp.version_in(route.repo, settings, run.state.tip)
    return f"v{version}" if version else f"run-{run.id}{run.state.program.suffix}"


async def tag_merge(route: Route, name: str) -> None:
    """Only a merge that is proven is tagged. A tag that names another commit is never moved."""
    if not (merge := route.shipment.merge):
        message = f"{route.branch} is not known to be merged, so it is not tagged."
        raise Failed("ship_unfinished", message, fix=f"towpath watch {route.run.id}")
    if route.shipment.tag != name:
        if refs := _tag_refs(route, name, merge.commit):
            await publish(route, refs)
        route.run.record(MergeTagged(route.branch, name))


def _tag_refs(route: Route, name: str, commit: str) -> dict[str, str]:
    """None are needed if the remote has that tag already."""
    route.calling(f"git ls-remote {route.remote}")
    there, ref = Destination(route.repo, route.remote).refs or {}, f"refs/tags/{name}"
    if there.get(f"{ref}^{{}}") == commit:
        return {}
    if ref in there:
        fix = f"Bring the version on {route.target} up to date, then `towpath ship {route.run.id}`."
        raise Refused("tag_exists", f"{route.remote} has a tag {name} on another commit.", fix=fix)
    return {ref: signing.tag(route.repo, name, commit, f"Merge {route.branch}")}
