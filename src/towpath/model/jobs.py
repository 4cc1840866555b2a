"""A job is plain data: commit ids, what to run, and limits. A runner decides where it executes."""

from typing import Any

from towpath.model import Record
from towpath.model.config import Agent, Command
from towpath.model.repositories import Sibling
from towpath.model.turns import Conversation, Report


class ToolSpec(Record, frozen=True):
    name: str
    description: str
    schema: dict[str, Any]
    sees_work: bool = False
    """A call comes with a snapshot of the workspace."""


class ToolCall(Record, frozen=True):
    """It does not say whose it is: the runner knows that from where it came."""

    tool: str
    arguments: dict[str, Any] = {}
    commit: str | None = None


ToolAnswer = dict[str, Any]
"""A refusal has the key `error`."""


class TurnJob(Record, frozen=True):
    key: str
    role: str
    agent: Agent
    prompt: str
    schema: dict[str, Any]
    commit: str
    trusted: str
    """The commit whose instruction files the agent may load."""
    branch: str
    usd: float
    seconds: float
    thread: str
    """Turns of one thread may continue each other's conversation."""
    save_to: str | None = None
    """The ref that keeps its work. With none, the workspace is read-only."""
    commands: dict[str, Command] = {}
    task: str | None = None
    attempt: int = 1
    conversation: Conversation | None = None
    repo: str | None = None
    siblings: tuple[Sibling, ...] = ()
    tools: tuple[ToolSpec, ...] = ()
    seat: str | None = None


class TurnOutput(Record, frozen=True):
    report: Report
    commit: str
    """What it left: the commit that it was given, if it changed nothing."""
    seconds: float
    transcript: str


class CheckJob(Record, frozen=True):
    key: str
    commit: str
    command: Command
    install: Command | None
    seconds: float
    keep_files: bool = False
    """It is a generator, whose output is the tree that it leaves."""
    siblings: tuple[Sibling, ...] = ()


class CheckOutput(Record, frozen=True):
    status: int
    seconds: float
    output: str
    results: str | None = None
    incomplete: str | None = None
    tree: str | None = None
