"""Towpath drives coding agents from a goal to a checked and reviewed git branch."""

__version__ = "0.1.0"
