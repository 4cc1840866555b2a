"""The owner's repository, through the git program. We add objects and refs to it, and change nothing else."""

from towpath.git.objects import Change, Identity, Merge
from towpath.git.repository import Repository

__all__ = ["Change", "Identity", "Merge", "Repository"]
