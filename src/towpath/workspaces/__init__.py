"""Reusable folders in which jobs run, each holding one commit's files and a git directory of its own."""

from towpath.workspaces.pool import Pool
from towpath.workspaces.workspace import Workspace

__all__ = ["Pool", "Workspace"]
