"""The quick lane's plan."""

from towpath.phases.think import quick as plan

__all__ = ["plan"]
