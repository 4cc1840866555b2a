"""Hand a run to a driver that no terminal can take down."""

import subprocess
import time

from towpath.cli.child import COMMAND
from towpath.engine.ledger import Ledger
from towpath.model.errors import Refused


def hand_over(ledger: Ledger, *, wait: bool) -> None:
    """Returns once that driver holds the run, or has finished with it."""
    output = ledger.directory / "detached.log"
    with output.open("ab") as log:
        driver = subprocess.Popen(
            [*COMMAND, "resume", ledger.id, *["--wait"] * wait],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    while driver.poll() is None and not ledger.is_driven:
        time.sleep(0.02)
    if ledger.run_state == "interrupted":
        message = f"The background driver stopped at once; {output} says why."
        raise Refused("detach_failed", message, fix=f"towpath resume {ledger.id}")
