"""`towpath mcp`: what the skill teaches, as tools. None raises a budget, ships or speaks as the owner."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import click
import msgspec
from msgspec import Meta, to_builtins

from towpath import notices
from towpath.cli.child import call
from towpath.cli.output import json_option, show, wants_json
from towpath.engine import answers, replies
from towpath.engine.ledger import Ledger
from towpath.model import Written
from towpath.model.errors import BadInput, TowpathError
from towpath.project.files import convert
from towpath.views.summary import summary_data
from towpath.wire.mcp import Json, Server

HERE = Path()
PATIENCE_SECONDS = 45
"""Clients give up on a call after about a minute."""


class Tool(Written, frozen=True, kw_only=True):
    """Its name, description and arguments are those of the class."""

    def __call__(self) -> Json:
        return call(HERE, type(self).__name__.lower())


class OnRun(Tool, frozen=True, kw_only=True):
    run: Annotated[str | None, Meta(description="A run's id. By default, the latest.")] = None

    def __call__(self) -> Json:
        return call(HERE, type(self).__name__.lower(), self.run)


class Start(Tool, frozen=True):
    """Start a run in the background, from a goal or a plan file. It spends money, so only when asked to."""

    goal: str | None = None
    plan: Annotated[str | None, Meta(description="The path of a plan file.")] = None
    unattended: Annotated[bool, Meta(description="Take each recommendation that is not reserved.")] = False

    def __call__(self) -> Json:
        flags = {"plan": self.plan, "unattended": self.unattended, "detach": True}
        return call(HERE, "run", self.goal, flags=flags)


class Runs(Tool, frozen=True):
    """List this repository's runs, newest first."""


class Status(OnRun, frozen=True):
    """A run's state, tasks, spend and decisions. Read it before you say anything about a run."""


class Why(OnRun, frozen=True):
    """What holds a run, and the next step that would clear it."""


class Report(OnRun, frozen=True):
    """The evidence for what a run has landed, as Markdown."""

    def __call__(self) -> Json:
        return {name: value for name, value in super().__call__().items() if name != "report"}


class Answer(OnRun, frozen=True):
    """Answer open decisions, as an agent; then resume. A reserved decision is refused: ask the owner."""

    reply: Annotated[str, Meta(description="Ids with their options, as in `d1b d2a`; or an id and words.")]

    def __call__(self) -> Json:
        ledger = Ledger.find(self.run)
        answers.answer(ledger, replies.parse([self.reply]), "", "agent:mcp", "mcp", revoke=False)
        notices.post(ledger)
        return {"version": 1, **summary_data(ledger.state, ledger.run_state)}


class Resume(OnRun, frozen=True):
    """Go on in the background from where a run stopped."""

    def __call__(self) -> Json:
        return call(HERE, "resume", self.run, flags={"detach": True})


class Cancel(OnRun, frozen=True):
    """Stop a run for good, keeping its work. Only when asked to."""


class Tell(OnRun, frozen=True):
    """Say something to a task's next turn."""

    task: str
    words: str

    def __call__(self) -> Json:
        return call(HERE, "tell", self.task, self.words, flags={"run": self.run})


class Retry(OnRun, frozen=True):
    """Reopen a blocked task, with fresh attempts; then resume."""

    task: str
    note: str = ""

    def __call__(self) -> Json:
        return call(HERE, "retry", self.task, flags={"run": self.run, "note": self.note})


class Next(OnRun, frozen=True):
    """If you are the run's host: take its next turn. `next` in the answer says what to do."""

    again: Annotated[str | None, Meta(description="The id of a turn to hand out once more.")] = None

    def __call__(self) -> Json:
        return call(HERE, "next", flags={"run": self.run, "again": self.again, "timeout": PATIENCE_SECONDS})


class Submit(Tool, frozen=True):
    """Give a turn its result, as an object or as findings in Markdown; or else an outcome."""

    id: str
    result: dict[str, Any] | str | None = None
    outcome: Literal["failed", "unavailable"] | None = None
    note: str = ""

    def __call__(self) -> Json:
        flags = {"result": None if self.result is None else "-", "outcome": self.outcome, "note": self.note}
        text = self.result if isinstance(self.result, str) else json.dumps(self.result)
        return call(HERE, "submit", self.id, flags=flags, input=text)


KINDS = (Start, Runs, Status, Why, Report, Answer, Resume, Cancel, Tell, Retry, Next, Submit)
TOOLS: dict[str, type[Tool]] = {kind.__name__.lower(): kind for kind in KINDS}


@click.command()
@json_option
def mcp() -> None:
    """Serve this repository's runs to an agent, over MCP on stdin and stdout."""
    listed = [
        {
            "name": name,
            "description": kind.__doc__,
            "inputSchema": msgspec.json.schema(kind)["$defs"][kind.__name__],
        }
        for name, kind in TOOLS.items()
    ]
    if wants_json():
        show(lambda: {"tools": listed}, list)
    else:
        Server(listed, _use).serve(sys.stdin.buffer)


def _use(name: str, arguments: Json) -> Json:
    try:
        try:
            tool = convert(arguments, TOOLS[name], name)
        except BadInput as error:
            raise BadInput("bad_call", error.problem.message, fix=error.problem.fix) from None
        return tool()
    except TowpathError as error:
        return {"error": to_builtins(error.problem)}
