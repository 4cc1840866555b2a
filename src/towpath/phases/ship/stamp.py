"""Stamp the version and the changelog, as the branch's last commit."""

from towpath.engine.checks import Check, run_check
from towpath.engine.run import Run
from towpath.evidence.errors import first_error
from towpath.guards import stamp as rules
from towpath.model.errors import Failed
from towpath.model.evidence import Entry
from towpath.model.shipping import Stamp
from towpath.phases.build import branch, history
from towpath.phases.judge.suite import Suite
from towpath.phases.judge.verdict import some
from towpath.phases.launch import TOWPATH
from towpath.phases.ship.route import Route
from towpath.project.style import subject
from towpath.runners.site import argv_of
from towpath.views import one_line

WATCHED = """\
state() { git rev-parse HEAD; git symbolic-ref -q HEAD; git ls-files --stage | cksum; }
before=$(state)
"$@" || exit
[ "$before" = "$(state)" ] || { echo "error: the release command changed HEAD or the index"; exit 1; }
"""


def unstamp(run: Run) -> None:
    """With no stamp of ours, a merge cannot conflict with the stamp of work that landed first."""
    if stamps := [entry.commit for entry in run.state.entries if entry.kind == "stamp"]:
        with run.ledger.exclusive():
            run.record(history.without(run.ledger, (), "it is to be stamped again", stamps))


async def stamp(route: Route, settings: Stamp, base: str) -> None:
    run, repo, checked = route.run, route.repo, route.run.state.tip
    if not (old := rules.version_in(repo, settings, checked)):
        raise _failure(run, f"{settings.version[0]} holds no version of the form 1.2.3")
    new, tree = rules.bumped(old, settings.bump), repo.tree_of(checked)
    message = subject(f"Release {new}", repo.subjects(base, 30))

    def commit_of(tree: str) -> str:
        return repo.commit(tree, [checked], message, repo.identity() or TOWPATH)

    if settings.write_first or not settings.command:
        news = [one_line(run.state.tasks[each.task].task.title) for each in run.state.entries if each.task]
        tree = repo.write(tree, rules.stamped(repo, settings, checked, old, new, news))
    if settings.command:
        given = (f"TOWPATH_OLD_VERSION={old}", f"TOWPATH_NEW_VERSION={new}", f"TOWPATH_BASE={base}")
        command = ("env", *given, "sh", "-c", WATCHED, "stamp", *argv_of(settings.command))
        tree = await _released(run, command, commit_of(tree) if settings.write_first else checked)
    migrations = run.config.guards.migrations
    if faults := rules.faults(repo, settings, checked, tree, migrations.folders if migrations else ()):
        raise _failure(run, some(faults))
    commit, suite = commit_of(tree), Suite.after(run, run.state.landed)
    if unknown := set(settings.sensitive).difference(suite.names):
        raise _failure(run, f"sensitive names {some(sorted(unknown))}, which is not a check")
    verdicts = [await suite.steadily(name, commit) for name in settings.sensitive]
    if faults := [suite.fault(verdict).summary for verdict in verdicts if not verdict.passed]:
        raise _failure(run, f"on the stamped tree, {some(faults)}")
    await route.heed()
    entry = Entry(commit, None, tuple(verdict.receipt.key for verdict in verdicts), "stamp")
    branch.add(run.ledger, checked, entry, f"Version {new} was stamped")


async def _released(run: Run, command: tuple[str, ...], commit: str) -> str:
    install = run.state.commands.get("install")
    check = Check("stamp", command, commit, install, sample=run.state.failures, keep_files=True)
    ended = await run_check(run, check)
    if ended.receipt.status or not ended.left:
        cause = ended.receipt.incomplete or first_error(run.blobs.text(ended.receipt.output))
        raise _failure(run, f"the release command exited with {ended.receipt.status} ({cause})")
    return ended.left


def _failure(run: Run, cause: str) -> Failed:
    fix = f"Mend [ship.stamp] or the release command, then `towpath ship {run.id}`."
    return Failed("stamp_failed", f"The branch was not stamped: {cause}.", fix=fix)
