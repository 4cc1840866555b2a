"""Bring this installation up to date from where it came: a clone, or a git URL."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from towpath.model import digest
from towpath.model.errors import BadInput, Refused
from towpath.upkeep.upgrade import locks
from towpath.upkeep.upgrade.checkout import Checkout
from towpath.upkeep.upgrade.installer import IS_CHECKOUT, Installer
from towpath.upkeep.upgrade.remote import Remote

COMMIT = re.compile(r"[0-9a-f]{7,64}")


@dataclass(frozen=True)
class Outcome:
    before: str | None
    """The commit that was installed, if that is known."""
    after: str
    pinned: bool

    @property
    def changed(self) -> bool:
        return self.before != self.after


def upgrade(to: str | None, seconds: float) -> Outcome:
    """`seconds` is the deadline of each call to the remote."""
    if to is not None and not re.fullmatch(r"\w[\w./+-]*", to):
        raise BadInput(
            "bad_ref", f"{to!r:.80} is not a tag, a commit or a branch.", fix="towpath upgrade --help"
        )
    with locks.alone() as held:
        installer = Installer.find(held)
        if clone := _clone(installer):
            return _from_clone(Checkout(clone, seconds, held), installer, to)
        if not to and (outcome := pinned()):
            return outcome
        if installer and installer.origin.vcs_info.get("vcs") == "git":
            return _from_url(installer, Remote(installer.origin.url, seconds), to)
    fix = "Install it again from a clone or a git URL, as in `pipx install --force git+URL`."
    raise Refused(
        "upgrade_no_source",
        "This Towpath came from no git URL, nor from a clone that is still there.",
        fix=fix,
    )


def pinned() -> Outcome | None:
    """A pin that can be seen with no lock and no network."""
    installer = Installer.find(())
    if clone := _clone(installer):
        checkout = Checkout(clone, 0, ())
        return None if checkout.branch else Outcome(checkout.head, checkout.head, pinned=True)
    vcs = installer.origin.vcs_info if installer else {}
    if COMMIT.fullmatch(name := vcs.get("requested_revision", "")) and vcs["commit_id"].startswith(name):
        return Outcome(vcs["commit_id"], vcs["commit_id"], pinned=True)
    return None


def _clone(installer: Installer | None) -> Path | None:
    folder = locks.HOME if IS_CHECKOUT else installer.origin.folder if installer else None
    return folder if folder and (folder / ".git").exists() else None


def _from_clone(checkout: Checkout, installer: Installer | None, to: str | None) -> Outcome:
    """A note in the clone says which commit this environment has, so an install that failed is made again."""
    note = Path(
        checkout.git.line("rev-parse", "--absolute-git-dir"), f"towpath-installed-{digest(sys.prefix)}"
    )
    head = checkout.head
    if IS_CHECKOUT and installer and not note.exists():
        note.write_text(head)
    installed = note.read_text() if note.exists() else None
    if to:
        checkout.go_to(to)
    elif checkout.branch:
        checkout.advance()
    if installer and installed != checkout.head:
        is_same = checkout.git.run(
            "diff", "--quiet", installed or "HEAD", "HEAD", "--", "pyproject.toml", ok=range(256)
        )
        if not IS_CHECKOUT or is_same.returncode:
            installer.install()
        note.write_text(checkout.head)
    return Outcome(head if IS_CHECKOUT else installed, checkout.head, pinned=not checkout.branch)


def _from_url(installer: Installer, remote: Remote, to: str | None) -> Outcome:
    """It follows a branch. Any other revision is a pin."""
    vcs = installer.origin.vcs_info
    before, name = vcs["commit_id"], to or vcs.get("requested_revision", "HEAD")
    found = remote.refs(name)
    followed = found.get("branch") or found.get("head")
    if not (wanted := followed or found.get("tag") or (COMMIT.fullmatch(name) and name)):
        message = f"{name!r} is no tag, commit or branch of {remote.place}."
        raise BadInput("bad_ref", message, fix=f"git ls-remote {remote.place}")
    if to:  # A tag is installed as its commit, which is known for a pin even offline.
        installer.install(f"git+{remote.place}@{name if followed else wanted}")
    elif followed and wanted != before:
        installer.install()
    else:
        return Outcome(before, before, pinned=not followed)
    now = Installer.find(()) or installer
    return Outcome(before, now.origin.vcs_info["commit_id"], pinned=not followed)
