"""Jobs on other machines. A worker is the local runner behind a Temporal activity."""

from importlib.util import find_spec

from towpath.model.errors import Refused


def require_extra() -> None:
    """Before any module in here is imported."""
    if find_spec("temporalio") is None:
        raise Refused(
            "temporal_missing",
            "Workers need Temporal's library, and Towpath was installed without its temporal extra.",
            fix="Install temporalio beside Towpath: `pipx inject towpath temporalio`, "
            "or `pip install temporalio` in its virtual environment.",
        )
