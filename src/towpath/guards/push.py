"""The receipt without which nothing is pushed."""

from collections.abc import Mapping

from towpath import __version__
from towpath.git import Repository
from towpath.guards.allowed import allowed
from towpath.guards.destination import Destination
from towpath.guards.leaks import Scan
from towpath.guards.outgoing import Outgoing
from towpath.guards.secrets import KEY, TOKENS
from towpath.model import digest
from towpath.model.guards import GuardReceipt, GuardResult, Guards

SCANNER = f"{__version__}+{digest(TOKENS, KEY)}"


def inspect(repo: Repository, policy: Guards, refs: Mapping[str, str], remote: str) -> GuardReceipt:
    """`refs` has each ref at the destination, with the id of the object that it is to name."""
    destination = Destination(repo, remote)
    outgoing = Outgoing(repo, sorted(set(refs.values())), destination.known)
    return _receipt(destination, policy, refs, tuple(Scan(outgoing, [policy]).results()))


def authorises(
    receipt: GuardReceipt, repo: Repository, policy: Guards, refs: Mapping[str, str], remote: str
) -> bool:
    """It passed, and it is for this very push."""
    return receipt.passed and receipt == _receipt(Destination(repo, remote), policy, refs, receipt.results)


def _receipt(
    destination: Destination, policy: Guards, refs: Mapping[str, str], results: tuple[GuardResult, ...]
) -> GuardReceipt:
    rules = digest(policy.secrets, policy.sealed, sorted(allowed(destination.repo)))
    return GuardReceipt(destination.address, dict(refs), rules, SCANNER, results)
