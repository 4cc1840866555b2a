"""Commands that outlive the driver that started them."""

from towpath.process.awake import stay_awake
from towpath.process.job import Process
from towpath.process.records import Exit, Spec

__all__ = ["Exit", "Process", "Spec", "stay_awake"]
