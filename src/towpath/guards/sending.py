"""The one way out of the machine for a git object."""

from collections.abc import Callable, Mapping

from towpath.git import Repository
from towpath.git.program import complaint
from towpath.guards import push as guard
from towpath.guards.destination import Destination
from towpath.guards.redaction import redact
from towpath.model.errors import Failed, Refused
from towpath.model.guards import GuardReceipt, Guards

ONLY_THESE = ("--porcelain", "--atomic", "--no-follow-tags", "--recurse-submodules=no")
MOST_NAMED = 5


def push(
    repo: Repository,
    policy: Guards,
    refs: Mapping[str, str],
    remote: str,
    receipt: GuardReceipt,
    calling: Callable[[str], object],
) -> None:
    """Make each of these refs name its object, all or none, never by force, and read that back."""
    assert refs, "With none, git would choose what to push."
    if not guard.authorises(receipt, repo, policy, refs, remote):
        raise refusal(receipt)
    destination, updates = Destination(repo, remote), [f"{new}:{ref}" for ref, new in refs.items()]
    commands = [("push", *ONLY_THESE, "--", remote, *updates)]
    if any(repo.common_dir.glob("lfs/objects/*/*/*")):  # Its hook would do this, but we run no hook.
        commands.insert(0, ("lfs", "push", remote, *refs.values()))
    for command in commands:
        calling(f"git {'lfs ' * (command[0] == 'lfs')}push {destination.address} {' '.join(updates)}")
        done = repo.git.run(*command, ok=range(256))
        if done.returncode:
            rejected = [line for line in done.stdout.decode(errors="replace").split("\n") if line[:1] == "!"]
            said = redact(" ".join((*rejected, complaint(done)))[:2000], policy)
            fix = "Mend what the remote reports, then give the command again. Nothing was forced."
            raise Refused("push_rejected", f"The push failed: {said}", fix=fix)
    calling(f"git ls-remote {destination.address}")
    if not refs.items() <= (destination.refs or {}).items():
        message = f"The push seemed to work, but {destination.address} does not show it."
        raise Refused("push_rejected", message, fix="Give the command again: it looks before it acts.")


def refusal(receipt: GuardReceipt) -> Failed:
    findings = [f"{result.name}: {each}" for result in receipt.results for each in result.findings]
    gaps = [gap for result in receipt.results for gap in result.gaps]
    if findings:
        fix = "Take it out of the history, or if it is a harmless key, see `towpath guard allow --help`."
        more = f" and {len(findings) - MOST_NAMED} more" if len(findings) > MOST_NAMED else ""
        return Failed(
            "guard_failed", f"Nothing was pushed: {', '.join(findings[:MOST_NAMED])}{more}.", fix=fix
        )
    cause = gaps[0].cause if gaps else "what the guards saw is no longer what would be pushed."
    return Failed(
        "guard_incomplete", f"Nothing was pushed: {cause}", fix=gaps[0].fix if gaps else "towpath ship"
    )
