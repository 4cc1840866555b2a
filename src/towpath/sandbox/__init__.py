"""What a job may read and write, and the environment and HOME that it gets."""

from towpath.sandbox.cell import Cell
from towpath.sandbox.sandbox import Sandbox

__all__ = ["Cell", "Sandbox"]
