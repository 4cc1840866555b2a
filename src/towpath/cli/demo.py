"""The whole main job on a sample repository."""

import shlex
import tempfile
import time
from pathlib import Path

import click

from towpath.cli.driving import conclude, drive
from towpath.cli.output import json_option, progress
from towpath.demo import GOAL, lay_out
from towpath.engine.project import Project
from towpath.phases import launch

INTRODUCTION = """\
The agents in this demo are scripted: no model, key or network is used. All else is real.
One coder will claim a success that is false, and one review will send work back.
"""


@click.command()
@json_option
def demo() -> int:
    """Watch a run on a sample project, with scripted agents."""
    since, repo = time.time(), lay_out(Path(tempfile.mkdtemp(prefix="towpath-demo-")))
    progress(INTRODUCTION)
    ledger = launch.start(Project(repo), launch.Request(GOAL, unattended=True))
    with ledger.driving():
        drive(ledger, since)
    progress(f"\nThe commands below work in the sample repository: cd {shlex.quote(str(repo.root))}\n")
    return conclude(ledger)
