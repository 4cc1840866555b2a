"""The command that updates Towpath itself."""

import json
import subprocess
from typing import Any

import click

from towpath.cli.child import COMMAND
from towpath.cli.output import json_option, show, wants_json
from towpath.model.errors import Refused
from towpath.upkeep.upgrade import deadline, sources


@click.command()
@click.option("--to", metavar="REF", help="Pin this tag or commit, or follow this branch again.")
@json_option
def upgrade(to: str | None) -> int:
    """Update Towpath from where it was installed, then run its doctor."""
    outcome = sources.upgrade(to, deadline(120))
    doctor = [*COMMAND, "doctor", "--quick"]
    if not wants_json():
        show(dict, lambda: [_words(outcome)])
        return subprocess.run(doctor, stdin=subprocess.DEVNULL).returncode and Refused.exit_status
    done = subprocess.run([*doctor, "--json"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    try:
        report: dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        message = f"{_words(outcome)} Its doctor then exited with {done.returncode}, and gave no report."
        raise Refused("upgrade_failed", message, fix="towpath doctor") from None
    error = {"error": report["error"]} if "error" in report else {}
    show(lambda: vars(outcome) | {"changed": outcome.changed, "doctor": report} | error, list)
    return done.returncode and Refused.exit_status


def _words(outcome: sources.Outcome) -> str:
    if outcome.pinned:
        return f"Pinned at {outcome.after[:12]}. `towpath upgrade --to BRANCH` follows a branch again."
    if outcome.changed:
        return f"Upgraded{f' from {outcome.before[:12]}' if outcome.before else ''} to {outcome.after[:12]}."
    return f"Up to date, at {outcome.after[:12]}."
