"""Driven mode: what passes between a run and the agent that drives it."""

from typing import Any

from towpath.model import Record, digest
from towpath.model.errors import Problem
from towpath.model.turns import Report

WITH_THE_HOST = "with the host"
"""What a turn is doing from its offer to its answer."""


class Offer(Record, frozen=True, omit_defaults=False):
    """A turn whose workspace is ready."""

    id: str
    role: str
    task: str | None
    attempt: int
    prompt: str
    workspace: str
    read_only: bool
    schema: dict[str, Any]
    result_file: str
    """A place for the result, outside the workspace."""
    env: dict[str, str]


class Submission(Record, frozen=True):
    report: Report
    seconds: float


def turn_id(run: str, key: str) -> str:
    """Keys repeat from run to run, so it names its run."""
    return f"{run}.{digest(key)[:10]}"


def host_needed(run: str) -> Problem:
    return Problem("host_turn", "The run waits for its host to take a turn.", f"towpath next --run {run}")
